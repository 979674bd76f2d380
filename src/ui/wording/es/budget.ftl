# Una carpeta personal que supera su presupuesto, y lo que lo causa.

budget-exceeded = esta pasada deja { $total }, más que el presupuesto de { $budget }: { $parts }
    .hint = ejecuta `init` otra vez para repartir de nuevo el presupuesto, o `init --budget SIZE` para aumentarlo
budget-not-ours = { $size } no le corresponde eliminarlos a este programa, y cuentan en el presupuesto: { $paths }
    .hint = pueden contener tu única copia de algo; mueve los que OpenCode no necesite, o aumenta el presupuesto
budget-archive-will-shrink =
    el archivo histórico ocupa { $archive }, y la próxima pasada puede reducirlo a { $limit } o menos; lo que sale de él se pierde para siempre
    .hint = recupera antes lo que necesites con `restore`, o indica otro disco con `init --archive-dir DIR` y mueve allí sus archivos
budget-earlier-archive = el archivo histórico anterior, en { $folder }, ocupa { $size } y no tiene límite
    .hint = mueve sus archivos a { $archive }; hasta entonces cuentan para el presupuesto
budget-out-of-reach =
    los archivos sin límite ocupan { $fixed }, así que ninguna pasada puede cumplir un presupuesto de { $budget }
    .hint = los límites se fijan como si esos archivos no estuvieran, para no eliminar ninguna sesión por ellos

budget-kept-sessions =
    { $count ->
        [one] { $count } sesión debe quedarse
       *[other] { $count } sesiones deben quedarse
    }
    .hint = `delete` elimina una por su id; primero las más grandes:{ $sessions }
budget-kept-session = "{ $title }" ({ $id }, { $size }): { $why }
budget-used-today = usada en el último día

budget-part-size = { $part } { $size }
budget-part-database = base de datos
budget-part-archive = archivo histórico
budget-part-snapshots = instantáneas
budget-part-logs = registros
budget-part-output = salida de herramientas
budget-part-caches = cachés
budget-part-other = otros archivos
