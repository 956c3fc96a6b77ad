# shellcheck shell=bash
# The login file of every example's site: any module loads, and bin/ has the projects' programs.
module() { export LOADEDMODULES=${LOADEDMODULES:+$LOADEDMODULES:}${2-}; }
export -f module
unset BASH_ENV # where Lmod is installed, it would bring its own back
export SCRATCH=$HOME/scratch PATH=${BASH_SOURCE[0]%/*}/bin:$PATH
