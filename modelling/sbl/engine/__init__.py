"""The algorithm of `equations`, compiled and rearranged for speed.

The engine orders the parameters by the part of the network that they belong to:

    [vec W1, b1]  then, for each task in the batch,  [vec W2, b2, vec w, b]
"""
