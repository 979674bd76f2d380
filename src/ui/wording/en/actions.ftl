actions-column-size = SIZE
actions-column-what = WHAT
actions-column-count = COUNT
actions-column-cost = EFFECT
actions-failed = failed
actions-has-to-wait = has to wait
actions-interrupted = interrupted
actions-left-alone = left alone
