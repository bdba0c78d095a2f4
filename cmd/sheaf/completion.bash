# bash completion for sheaf

_sheaf() {
	local -a words
	local line=${COMP_LINE:0:COMP_POINT} word typed
	# COMP_WORDS is also split at = and :, so split the line at spaces alone.
	# shellcheck disable=SC2162 # a backslash keeps a space inside a word
	read -a words <<<"$line"
	if [[ $line == *[^\\][[:space:]] ]]; then
		words+=("")
	fi
	typed=${words[${#words[@]} - 1]}

	COMPREPLY=()
	while IFS=$'\t' read -r word _; do
		if [[ $typed == -*=* && $COMP_WORDBREAKS == *=* ]]; then
			word=${word#*=}
		fi
		printf -v word %q "$word"
		COMPREPLY+=("${word//\\,/,}")
	done < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
}

complete -o default -F _sheaf sheaf
