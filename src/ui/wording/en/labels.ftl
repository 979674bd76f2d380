## What a line on stderr begins with.

labels-error = error
labels-warning = warning
labels-note = note
labels-hint = hint: { $hint }
