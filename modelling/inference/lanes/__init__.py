"""The commonest learners and responses, compiled to score a whole cohort in one call.

The eight lanes hold eight sets of one person's parameters, so people may differ in their trials in
any way. Any learner here joins any response here, and only the pair that is used is compiled.
Every other model is scored through its plain functions, which give the same numbers.
"""
