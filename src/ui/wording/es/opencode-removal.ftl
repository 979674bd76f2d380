opencode-removal-session-is-back = su sesión vuelve a existir
opencode-removal-session-is-gone = ya no existe
opencode-removal-session-was-used = se ha usado desde la inspección
opencode-removal-new-subagent = tiene un subagente nuevo
opencode-removal-not-imported = OpenCode 2 no la ha importado
opencode-removal-parts-without-message = tiene partes sin mensaje, que la importación omite
opencode-removal-new-tables-lack-content = a las tablas de 2.x les falta parte del mensaje { $message_id }
opencode-removal-database-lacks-content = a la base de datos le falta parte del mensaje { $message_id }
