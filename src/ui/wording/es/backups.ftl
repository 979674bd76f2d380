backups-unknown-database = el nombre { $name } no indica de qué base de datos es esta copia de seguridad
    .hint = indícala con --db
backups-of-another-database =
    a la copia de seguridad le { $lacks ->
        [one] falta { $lacks } sesión
       *[other] faltan { $lacks } sesiones
    } de { $database }, y parece ser de otra base de datos
    .hint = indica la correcta con --db; para sustituir esta, apártala antes junto con su -wal

backups-no-dry-run = backup no tiene simulación, así que omite --dry-run y define JANITOR_DRY_RUN=false
backups-copied = Se ha copiado { $database } ({ $size }) y se ha comprobado la copia:
