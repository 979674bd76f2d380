homes-not-in-each = con --homes, --{ $key } tiene que estar en cada carpeta personal: empieza la ruta por ~/
homes-cannot-list = no se pueden enumerar las carpetas personales de { $folder }
homes-none = no hay ninguna carpeta personal en { $folder }
homes-what-it-is = --homes es la carpeta que contiene una carpeta para cada usuario
homes-pass-failed = la pasada { $cause }

## Each of these continues a sentence whose subject is a pass.

homes-stalled = se detuvo tras { $max_stall } sin avanzar
homes-timed-out = se detuvo tras { $limit }
homes-cannot-start = no se pudo iniciar: { $error }

homes-permission-hint =
    --homes trabaja como el propietario de la carpeta personal, el usuario { $user }; cédele el archivo con `chown`, o
    indica esta carpeta con --home

homes-metrics-inside = con --homes, --metrics-file tiene que estar fuera de todas las carpetas personales

## The table of `scan --homes`.

homes-column-database = BASE DE DATOS
homes-column-sessions = SESIONES
homes-column-home = CARPETA
homes-column-state = ESTADO
homes-state-running = en uso
homes-state-failed = error
homes-look-into-largest = Para examinar la mayor: { $command }
homes-look-into-error = Para una carpeta con un error, añade --home a cualquier comando: { $command }
