errors-held-open = otro programa lo tiene abierto
errors-content-rules-held-back = las reglas de contenido quedan en suspenso: { $doubt }

## Hints for errors of the system.

errors-run-as-owner = ejecútalo como el propietario de ese archivo
errors-mount-writable = monta la carpeta personal sin `:ro`
errors-free-some-space = libera espacio en ese disco y vuelve a ejecutarlo

## The common errors of the system. English reports have the system's own words in their place.

errors-not-found = no existe el archivo o la carpeta (error { $code } del sistema)
errors-permission-denied = permiso denegado (error { $code } del sistema)
errors-already-exists = el archivo ya existe (error { $code } del sistema)
errors-not-adirectory = no es una carpeta (error { $code } del sistema)
errors-is-adirectory = es una carpeta (error { $code } del sistema)
errors-directory-not-empty = la carpeta no está vacía (error { $code } del sistema)
errors-read-only-filesystem = el sistema de archivos es de solo lectura (error { $code } del sistema)
errors-storage-full = no queda espacio en el disco (error { $code } del sistema)
errors-quota-exceeded = se ha superado la cuota de disco (error { $code } del sistema)
errors-file-too-large = el archivo es demasiado grande (error { $code } del sistema)
errors-resource-busy = el dispositivo o recurso está ocupado (error { $code } del sistema)

## SQLite's own words hold the details, so a translation adds to them.

errors-sqlite-not-adatabase = el archivo no es una base de datos ({ $words })
errors-sqlite-database-corrupt = su estructura tiene errores ({ $words })
errors-sqlite-database-busy = la base de datos está bloqueada ({ $words })
errors-sqlite-disk-full = el disco está lleno ({ $words })
errors-sqlite-cannot-open = no se puede abrir la base de datos ({ $words })
errors-sqlite-read-only = la base de datos es de solo lectura ({ $words })
errors-sqlite-system-io-failure = error de lectura o escritura ({ $words })
