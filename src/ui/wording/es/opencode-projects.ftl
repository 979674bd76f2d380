opencode-projects-refiled =
    { $folder } tiene ahora otro id de proyecto, y sus sesiones restauradas lo reciben; Deshacer en sus turnos
    anteriores deja tus archivos como están
opencode-projects-relative-folder =
    { $id } tenía la carpeta relativa { $relative }, que haría fallar la lista de sesiones; ahora está en { $folder }
