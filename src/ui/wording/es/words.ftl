words-days =
    { $count ->
        [one] { $count } día
       *[other] { $count } días
    }
words-hours =
    { $count ->
        [one] { $count } hora
       *[other] { $count } horas
    }
words-minutes =
    { $count ->
        [one] { $count } minuto
       *[other] { $count } minutos
    }
words-list = { $others } y { $last }

words-number = { $count }
