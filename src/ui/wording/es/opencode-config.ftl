opencode-config-overridden = { $source } define { $setting }, que prevalece sobre la configuración global
opencode-config-setting-respected = { $file } define { $setting }, y se respeta
opencode-config-unreadable = { $file } no se toca: { $cause }
opencode-config-unwritable = no se puede escribir { $file }, así que no se toca: { $cause }
opencode-config-not-utf8 = está guardado como UTF-16 o no es texto; OpenCode necesita UTF-8
opencode-config-set-since-survey = entretanto se han configurado ahí las instantáneas
opencode-config-snapshots-stay-on = las instantáneas siguen activadas: { $cause }
opencode-config-pending-redo = { $session } tiene una reversión pendiente, y Rehacer las necesita
    .hint = usa Rehacer o envía un mensaje en esa sesión; la siguiente pasada las desactivará
opencode-config-pending-redo-unknown =
    { $database } puede tener una reversión pendiente, y Rehacer las necesitaría: { $cause }
opencode-config-folder-not-shared =
    las instantáneas siguen activadas salvo que la configuración de { $title } diga otra cosa: su carpeta de
    configuración no está compartida aquí
opencode-config-mount-or-set = móntala en .config/{ $name } en ambos contenedores, o pon allí "snapshot": true
opencode-config-mount-or-keep = móntala en .config/{ $name } en ambos contenedores, o usa --snapshots keep
opencode-config-fix-the-file = corrígelo, añade tú "snapshot": { $value } o usa --snapshots keep
