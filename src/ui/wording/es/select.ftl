select-no-such-session = ninguna sesión tiene el id o el título «{ $wanted }»
select-these-are-close = estas se parecen, y un id sirve como nombre:{ $sessions }
select-ambiguous =
    { $count ->
        [one] «{ $wanted }» puede referirse a { $count } sesión
       *[other] «{ $wanted }» puede referirse a { $count } sesiones
    }
    .hint = indica una por su id:{ $sessions }
select-may-be-archived = puede que ya se haya eliminado
    .hint = el archivo histórico tiene:{ $similar }
select-not-found-but-unreadable = { $not_found }, pero { $unreadable }
select-not-called-by-open-code =
    no se puede saber qué sesión es `current`: esta no es la herramienta de shell de OpenCode
    .hint = `sessions` las muestra
select-several-callers =
    no se puede saber qué sesión es `current`: hay varias ejecutando un comando así; inténtalo de nuevo
    .hint = `sessions` las muestra
select-no-caller = no se puede saber qué sesión es `current`: ninguna está ejecutando un comando con esa palabra
    .hint = `sessions` las muestra
select-listed-by-sessions = `sessions` las muestra
select-listed-by-archived = `sessions --archived` las muestra
select-listed-by-both = `sessions` o `sessions --archived` las muestran
