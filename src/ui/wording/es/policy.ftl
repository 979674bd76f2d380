policy-file-unknown = no se sabe si la carpeta personal tiene un archivo de política
policy-misnamed = solo existe { $misnamed }
policy-rename = cámbiale el nombre a policy.toml
policy-not-in-own-file = { $key } no puede ir en el archivo propio de una carpeta personal
policy-put-in-named-file = ponlo en un archivo indicado con --policy

policy-unknown-variable = no se conoce la variable { $variable }, y no tiene efecto
policy-did-you-mean-variable = ¿querías decir { $meant }?

policy-no-file = no existe el archivo de política { $path }

policy-mistake = { $file }, línea { $line }: { $what }
policy-exclusive = { $first } y { $second } son incompatibles
policy-example = una línea tiene esta forma: older-than = "90d"
policy-unknown-key = no se conoce la clave "{ $key }"
policy-outside-home = { $key } está fuera de la carpeta personal, y este usuario no es su propietario
policy-give-as-flag = indícalo como opción o variable, o ejecútalo como el propietario
policy-no-sections = el archivo no admite secciones
policy-did-you-mean = ¿querías decir { $meant }?
policy-keys-are-flags = las claves son las opciones largas, sin los guiones iniciales
policy-expected-path = se esperaba una ruta entre comillas
policy-no-variables = las variables no se expanden; ~ es la carpeta personal
policy-expected-scalar = se esperaba un texto entre comillas, un número entero, true o false
policy-expected-one = se esperaba un solo valor, no una lista
policy-expected-switch = se esperaba true o false
policy-expected-value = se esperaba un valor
policy-expected-choice = se esperaba uno de estos valores: { $choices }
