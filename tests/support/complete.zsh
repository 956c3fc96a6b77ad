#!/usr/bin/env zsh
# complete.zsh FOLDER LINE...: prints each line as a real zsh leaves it after a Tab, with the
# completions in FOLDER.
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
zpty -w shell 'show() { print -r -- "<""<$BUFFER>"">"; BUFFER= }; zle -N show; bindkey "^X" show'
zpty -w shell 'print "rea""dy"'
zpty -r shell seen '*ready*'
for line in "${@:2}"; do
    zpty -w -n shell "$line"$'\t\C-x'
    zpty -r shell seen '*<<*>>*'
    print -r -- "${${seen##*<<}%%>>*}"
done
zpty -d shell
