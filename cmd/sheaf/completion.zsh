#compdef sheaf

_sheaf() {
	local -a choices
	local word text
	"${(Q)words[1]}" __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null |
		while IFS=$'\t' read -r word text; do
			choices+=("${${word//\\/\\\\}//:/\\:}${text:+:$text}")
		done
	if (( $#choices )); then
		_describe sheaf choices -M 'm:{a-zA-Z}={A-Za-z}'
	else
		compset -P '--*='
		_files
	fi
}

if [[ $funcstack[1] == _sheaf ]]; then
	_sheaf "$@" # loaded from $fpath
else
	compdef _sheaf sheaf
fi
