from study.klein.group import Group


def group_of(states, **operators):
    return Group(states=list(states), operators={k: list(v) for k, v in operators.items()})


KLEIN = group_of("ABCD", H="BADC", V="DCBA")
CYCLIC = group_of("ABCD", up="BCDA", down="DABC")
TRIANGLE = group_of("ABC", turn="BCA", flip="ACB")
