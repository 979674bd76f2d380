errors-held-open = otro programa lo tiene abierto
errors-content-rules-held-back = las reglas de contenido quedan en suspenso: { $doubt }

## Hints for errors of the system.

errors-run-as-owner = ejecútalo como el propietario de ese archivo
errors-mount-writable = monta la carpeta personal sin `:ro`
errors-free-some-space = libera espacio en ese disco y vuelve a ejecutarlo
