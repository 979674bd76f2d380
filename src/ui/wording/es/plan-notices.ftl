plan-notices-clock-ahead-of-activity =
    el reloj va un año o más por delante de la última actividad, del { $date }, así que ninguna regla elimina sesiones y
    la antigüedad de los archivos se cuenta solo hasta esa fecha
    .hint = comprueba el reloj; si está bien, usa el agente una vez, o elimina sesiones por su nombre con `delete`
plan-notices-clock-ahead-of-sessions =
    el reloj va años por delante de las sesiones hasta el { $date }, así que ninguna regla las elimina
    .hint = comprueba el reloj; si está bien, elimínalas por su nombre con `delete`
plan-notices-clock-ahead-of-volumes =
    el reloj va muy por delante de los volúmenes hasta el { $date }, así que no caducan
    .hint = comprueba el reloj; si está bien, elimínalos a mano
plan-notices-sessions-in-future = algunas sesiones tienen fecha futura, así que ninguna regla de antigüedad las alcanza
    .hint = comprueba el reloj
plan-notices-kept-id-unknown = --keep { $id } no corresponde a ninguna sesión
    .hint = `sessions` muestra los ids
plan-notices-kept-title-unknown = --keep-title "{ $pattern }" no coincide con ninguna sesión
    .hint = un patrón debe coincidir con el título entero, así que pon * a ambos lados de un fragmento; `sessions` muestra los títulos
plan-notices-kept-names-unknown = --keep "{ $names }" no corresponde a ninguna sesión
    .hint = corrígelo o quítalo; `sessions` muestra los ids y los títulos
plan-notices-attachments-replaced =
    { $sessions ->
        [one] en { $sessions } sesión, el modelo recibe una nota en lugar de un adjunto
       *[other] en { $sessions } sesiones, el modelo recibe una nota en lugar de un adjunto
    }
plan-notices-share-keys-lost =
    { $count ->
        [one] una sesión compartida sigue siendo pública al eliminarla, y se pierde la clave para dejar de compartirla;
            esto afecta a { $count } sesión: { $names }
       *[other] una sesión compartida sigue siendo pública al eliminarla, y se pierde la clave para dejar de
            compartirla; esto afecta a { $count } sesiones: { $names }
    }
    .hint =
        { $is_archived ->
            [yes] para retirarla, usa antes /unshare en { $agent }; después, solo `restore` recupera la clave
           *[no] para retirarla, usa antes /unshare en { $agent }; con --no-archive, la clave no se puede recuperar
        }
plan-notices-budget-unreachable =
    { $unowned } de la base de datos no pertenecen a ninguna sesión, así que eliminando sesiones no se puede llegar a
    --max-size { $budget }
    .hint = `scan` muestra la base de datos por tablas
plan-notices-budget-missed =
    { $recent_sessions ->
        [0] solo con las sesiones protegidas la base de datos ya ocupa unos { $remaining }, más que --max-size { $budget }
        [one] se conserva { $recent_sessions } sesión usada en el último día, así que quedan unos { $remaining }, más
            que --max-size { $budget }
       *[other] se conservan { $recent_sessions } sesiones usadas en el último día, así que quedan unos { $remaining },
            más que --max-size { $budget }
    }
    .hint =
        { $is_trimming ->
            [yes] aumenta el presupuesto o elimina algunas por su nombre con `delete`
           *[no] aumenta el presupuesto, añade --trim-compacted o elimina algunas por su nombre con `delete`
        }
plan-notices-restored-come-on-top =
    { $count ->
        [one] la base de datos se queda en unos { $remaining }, más que --max-size { $budget }: no se elimina ninguna
            sesión para hacer sitio a { $count } restaurada
       *[other] la base de datos se queda en unos { $remaining }, más que --max-size { $budget }: no se elimina ninguna
            sesión para hacer sitio a las { $count } restauradas
    }
    .hint = las reglas vuelven a aplicarse a una sesión 30 días después de restaurarla; para conservarla, aumenta el presupuesto
plan-notices-no-events-to-block =
    no hay eventos que bloquear en { $database }: esta versión no guarda ninguno redundante
plan-notices-sync-prevents-block =
    no se bloquean los eventos en { $database }: se usan espacios de trabajo o sincronización, que los necesitan todos
    .hint = programar `--events prune` sigue limpiando las demás sesiones
plan-notices-undo-left-armed =
    las instantáneas están desactivadas, así que Deshacer en un turno anterior de { $database } puede fallar o perder
    trabajo
    .hint = una pasada sin --skip database lo corrige
plan-notices-no-live-work-on-mount =
    { $database } está en { $mount }, donde los bloqueos no son fiables, así que no se limpia en caliente
    .hint = usa `run` o `clean` con { $agent } detenido
plan-notices-recent-stores-kept =
    { $stores ->
        [one] se conserva { $stores } almacén de instantáneas sin sesiones aquí: se escribió en él en los últimos
            { $days } días, quizá para una base de datos que no está a la vista
       *[other] se conservan { $stores } almacenes de instantáneas sin sesiones aquí: se escribió en ellos en los
            últimos { $days } días, quizá para una base de datos que no está a la vista
    }
plan-notices-stores-over-limit =
    las instantáneas ocupan { $total }, más que --snapshot-max-size { $limit }: están en uso o una sesión aún las necesita
    .hint = una pasada posterior elimina las de un proyecto que lleve un día inactivo y no tenga una reversión pendiente
plan-notices-volumes-of-other-home =
    { $volumes ->
        [one] los límites del archivo histórico no cuentan { $volumes } volumen de otra carpeta personal, o de esta
            antes de moverla
       *[other] los límites del archivo histórico no cuentan { $volumes } volúmenes de otra carpeta personal, o de esta
            antes de moverla
    }
plan-notices-volume-unreadable = parte del archivo histórico no caduca: { $cause }
plan-notices-output-size-exceeded = se supera --output-max-size { $limit } en { $agent } ({ $what })
plan-notices-log-size-exceeded = los registros de { $agent } superan --log-max-size { $limit }
plan-notices-log-count-exceeded = los registros de { $agent } superan --log-keep { $limit }
plan-notices-archive-size-exceeded = el archivo histórico supera --archive-max-size { $limit }
plan-notices-cap-exceeded =
    { $files ->
        [one] { $exceeded }: se conserva { $files } archivo ({ $size }) del último día
       *[other] { $exceeded }: se conservan { $files } archivos ({ $size }) del último día
    }
    .hint = un límite elimina un archivo cuando este cumple un día, o cuando el disco está casi lleno
