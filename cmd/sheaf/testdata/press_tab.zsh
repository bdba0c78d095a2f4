# Usage: press_tab.zsh SHELL SETUP LINE...
# Types each line and a tab into the shell, and prints the words that it became.
zmodload zsh/zpty
export TERM=dumb HISTFILE=/dev/null INPUTRC=/dev/null
zpty shell $1
zpty -w shell "$2; PS1=\$(printf 'REA%s' DY); words() { printf WORDS; printf '<%s>' \"\$@\"; echo; }"
zpty -r shell reply '*READY*'
for line in $@[3,-1]; do
	zpty -w shell "$line"$'\t\x01'"words " # Ctrl-A goes to the start of the line.
	zpty -r shell reply '*WORDS<*READY*'
	reply=${reply##*WORDS}
	print -r -- "${reply%%$'\r'*}"
done
zpty -d shell
