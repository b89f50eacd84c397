#!/bin/sh
# Starts the command of this file's name with the installation's own Node.
# The package's own commands are known without the process that it takes to follow links.
saltern_command=/opt/saltern/bin/${0##*/}
case $0 in
  "$saltern_command") ;;
  *) [ -h "$0" ] && [ "$0" -ef "$saltern_command" ] || saltern_command=$(readlink -f -- "$0") || exit ;;
esac
saltern_root=${saltern_command%/bin/*}
exec "$saltern_root/node/bin/node" "$saltern_root/dist/bin/${saltern_command##*/}" "$@"
