safeguards-not-listed = no estaba en la lista confirmada
safeguards-used-since-listed = se ha usado desde que se hizo la lista
safeguards-is-volume-or-backup = es parte de un archivo histórico o es una copia de seguridad
safeguards-no-pins = --no-pins aplica las reglas de todos modos
