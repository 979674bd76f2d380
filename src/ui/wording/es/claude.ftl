## These name a kind of file.

claude-shell-snapshot = instantánea del shell
claude-pasted-text = texto pegado
claude-cached-image = imagen en caché
claude-config-copy = copia de .claude.json
claude-temporary-plugin-clone = clon temporal de un plugin
claude-orphaned-plugin-version = versión huérfana de un plugin
claude-task-output = salida de una tarea
claude-task-output-of-ended-session = salida de una tarea de una sesión terminada
claude-command-output = la salida de sus comandos

## These follow the path of a folder.

claude-holds-plugins = contiene marketplaces o plugins que Claude Code no ha marcado como huérfanos
claude-may-hold-uncommitted-work = puede contener trabajo sin commit
claude-holds-skills = contiene tus propias skills
claude-may-hold-working-files = puede contener los archivos de trabajo de una sesión
claude-belongs-to-missing-session = pertenece a una sesión cuya transcripción no está aquí

## These follow "every copy of .claude.json stays".

claude-config-is-damaged = ese archivo está dañado, y las copias pueden ser lo único que queda de él
claude-no-sound-config-copy = ninguna está intacta, y pueden ser lo único que queda de ese archivo

## In these, "it" is a session.

claude-copy-in-another-project = tiene una copia en otro proyecto
claude-session-is-open = Claude Code la tiene abierta
claude-session-to-restore-is-open = Claude Code la tiene abierta; ciérrala o añade --live
claude-active-in-last-day = ha estado activa en el último día, así que Claude Code puede tenerla abierta
claude-is-subagent = es un subagente
claude-compaction-unfinished-or-unknown =
    su última compactación no ha terminado o tiene una forma que esta versión no conoce
claude-preserved-message-missing = falta un mensaje que su última compactación conserva
claude-continues-before-compaction = continúa desde un mensaje anterior a su última compactación
