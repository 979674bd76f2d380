agents-has-started = { $agent } has started
agents-would-nearly-fill-disk = up to { $size } would nearly fill the disk
agents-not-aknown-log = is not a log that this release knows
agents-all-leftovers-stay = every { $kind } stays
agents-superseded-release = release that is neither current nor running
agents-browser-recording = browser recording
agents-temporary-image = temporary image

## These follow the path of a folder.

agents-format-not-published = has no published format
agents-holds-plans-and-transcripts = holds plans and transcripts
agents-is-default-working-folder = is the working folder where no workspace is set
agents-holds-resume-state = holds what resume starts from
agents-editor-cache = editor cache
agents-desktop-app-cache = cache of the desktop app
agents-desktop-app-crash-dump = crash dump of the desktop app

## This follows the path of a folder.

agents-may-hold-user-data = may hold chats, drafts, logins or settings
agents-changed-since-survey = it has changed since the survey
agents-still-being-written = it is still being written
agents-changed-while-archiving = it changed while it was being archived
agents-unknown-origin = it came from { $folder }, which is no folder of { $agent } here
    .hint = if that is the agent's temp folder, name it with --tmp-dir
