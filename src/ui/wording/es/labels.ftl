## What a line on stderr begins with.

labels-error = error
labels-warning = aviso
labels-note = nota
labels-hint = sugerencia: { $hint }
