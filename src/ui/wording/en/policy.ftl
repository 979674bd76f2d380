policy-file-unknown = it is not known whether the home has a policy file
policy-misnamed = there is only { $misnamed }
policy-rename = rename it to policy.toml
policy-not-in-own-file = { $key } has no place in a home's own file
policy-put-in-named-file = put it into a file that --policy names

policy-unknown-variable = { $variable } is not known, and has no effect
policy-did-you-mean-variable = did you mean { $meant }?

policy-no-file = there is no policy file { $path }

policy-mistake = { $file }, line { $line }: { $what }
policy-exclusive = { $first } and { $second } exclude each other
policy-example = a line looks like older-than = "90d"
policy-unknown-key = the key "{ $key }" is not known
policy-outside-home = { $key } is outside the home, and this is not the home's owner
policy-give-as-flag = give it as a flag or a variable, or run as the owner
policy-no-sections = the file has no sections
policy-did-you-mean = did you mean { $meant }?
policy-keys-are-flags = the keys are the long flags, without their dashes in front
policy-expected-path = expected a path in quotes
policy-no-variables = no variable is expanded; ~ is the home
policy-expected-scalar = expected text in quotes, a whole number, true or false
policy-expected-one = expected one value, and not a list
policy-expected-switch = expected true or false
policy-expected-value = expected a value
policy-expected-choice = expected one of { $choices }
