elsewhere-nothing-is-named = indica las sesiones que quieres restaurar, o usa --run, --backup o --from
elsewhere-all-or-names = --from necesita nombres de sesiones o bien --all; con --all --dry-run muestra lo que falta aquí
elsewhere-listed-by = con --all --dry-run en lugar de los nombres, muestra las que faltan aquí
elsewhere-all-needs-from = --all solo se usa con --from
elsewhere-no-agent-can = --from solo funciona con OpenCode y sus derivados
elsewhere-nothing-there = no hay sesiones de { $agent } en { $path }
    .hint = indica una carpeta personal, su carpeta de datos o un archivo de base de datos
elsewhere-is-this-home = --from indica esta misma carpeta personal
    .hint = indica otra, o un archivo de base de datos, por ejemplo uno que hayas apartado
elsewhere-is-this-database = { $path } es la base de datos a la que irían las sesiones
    .hint = indica otra; `restore SESSION` sin --from recupera una sesión del archivo histórico

elsewhere-source-is-damaged = { $path } está dañada ({ $cause }), así que de las sesiones solo llega lo que se puede leer
elsewhere-archive-is-not-read = lo que allí se eliminó o se recortó está en el archivo histórico { $folder }, que --from no lee
    .hint = `sessions --archived --archive-dir { $word }` lo enumera, y `restore` acepta la misma opción

elsewhere-new = de { $source }
elsewhere-completed = { $source } tiene más de ella
elsewhere-second-version = la versión de { $source }, junto a la de esta carpeta personal

elsewhere-both-are-kept =
    "{ $title }" ha continuado aquí y allí, así que se conservan las dos: la de aquí como { $id } y la otra como { $second_id }
elsewhere-newer-in-archive = se omite "{ $title }", porque el archivo histórico de aquí tiene un estado posterior
    .hint = `restore{ $flag } { $id }` lo recupera
elsewhere-already-here =
    { $sessions ->
        [one] { $sessions } sesión ya está
       *[other] { $sessions } sesiones ya están
    } aquí, con todos los mensajes que tiene el origen

elsewhere-generation-is-later = es una sesión de { $theirs }, y esta base de datos es de { $ours }, que no puede leerla
    .hint = actualiza { $agent } aquí, inícialo una vez y repite la orden
elsewhere-source-has-changed = se escribió en { $path } mientras se leía
    .hint = repite la orden; si vuelve a pasar, detén el agente que la usa
elsewhere-ours-has-changed = entretanto ha continuado aquí; repite la orden
elsewhere-does-not-read-back = se escribió, pero ahora la base de datos no la tiene entera
    .hint = repite la orden; el origen sigue como estaba

elsewhere-undo-is-disarmed = Deshacer en los turnos que vienen de otro lugar deja tus archivos como están
elsewhere-rows-are-lost =
    a { $id } le { $rows ->
        [one] falta { $rows } fila
       *[other] faltan { $rows } filas
    } por culpa del daño
elsewhere-table-is-missing = esta base de datos no tiene la tabla { $table }, así que sus filas no se copian
elsewhere-columns-are-missing = a esta base de datos le falta { $columns }, así que esos valores no se copian
elsewhere-file-is-unreadable = { $path } no se copia: { $cause }

elsewhere-unread-database = { $shown } es una base de datos de { $size } que no se ha leído
    .hint = `restore{ $flag } --all --from { $word }` trae sus sesiones
