actions-column-size = TAMAÑO
actions-column-what = QUÉ
actions-column-count = N.º
actions-column-cost = EFECTO
actions-failed = ha fallado
actions-has-to-wait = tiene que esperar
actions-interrupted = se interrumpió
actions-left-alone = no se ha tocado
