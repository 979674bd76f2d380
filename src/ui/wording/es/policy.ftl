policy-file-unknown = no se sabe si la carpeta personal tiene un archivo de política
policy-misnamed = solo existe { $misnamed }
policy-rename = cámbiale el nombre a policy.toml
policy-not-in-own-file = { $key } no puede ir en el archivo propio de una carpeta personal
policy-put-in-named-file = ponlo en un archivo indicado con --policy

policy-unknown-variable = no se conoce la variable { $variable }, y no tiene efecto
policy-did-you-mean-variable = ¿querías decir { $meant }?

policy-no-file = no existe el archivo de política { $path }
