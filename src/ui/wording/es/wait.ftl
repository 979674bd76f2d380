wait-agent-running = { $program } está en ejecución
wait-recently-active = ha tenido actividad en el último día, y esta es una pasada en caliente
wait-parent-in-use = su sesión principal está en uso
wait-untrusted-locks = los bloqueos no son fiables en { $mount }
wait-cannot-shrink-beside-agent =
    se reutilizan, pero el archivo no puede reducirse mientras { $agent } esté en ejecución
wait-transcript-open = { $agent } la tiene abierta
wait-side-database-in-use = puede que { $agent } la esté usando
wait-held-open-elsewhere = un contenedor o WSL tiene abierta la base de datos, y sus bloqueos no llegan hasta aquí
wait-held-open-on-mac =
    un contenedor tiene abierta la base de datos, y sus bloqueos no llegan hasta aquí; detenlo y, si este mensaje
    persiste, cierra Docker Desktop, cuya máquina virtual mantiene los archivos abiertos
wait-started-elsewhere =
    { $agent } se inició, con { $config }, donde no se ven sus bloqueos, y puede seguir en ejecución; detenlo y, si el
    mensaje persiste, usa --assume-stopped
wait-cannot-be-ruled-out =
    { $agent } puede estar en ejecución al otro lado de esta carpeta compartida ({ $mount }); detenlo y, si el mensaje
    persiste, usa --assume-stopped
