#!/bin/sh
# Starts the command of this file's name with the installation's own Node.
# The package's own commands are known without the process that it takes to follow links.
saltern_command=/opt/saltern/bin/${0##*/}
case $0 in
  "$saltern_command") ;;
  *) [ -h "$0" ] && [ "$0" -ef "$saltern_command" ] || saltern_command=$(readlink -f -- "$0") || exit ;;
esac
saltern_root=${saltern_command%/bin/*}
set -- "$saltern_root/dist/bin/${saltern_command##*/}" "$@"
# A Node without a start-up snapshot of its own gets one from the warm-up.
saltern_snapshot=$saltern_root/dist/app/${saltern_command##*/}.cache.snapshot
saltern_node=$saltern_root/node/bin/node
# The two have one time until either is written to, after which Node might crash on the snapshot.
if [ -r "$saltern_snapshot" ] && [ "$saltern_node" -ef "$saltern_root/dist/app/node.cache.link" ] &&
  [ ! "$saltern_snapshot" -nt "$saltern_node" ] && [ ! "$saltern_snapshot" -ot "$saltern_node" ]; then
  set -- --snapshot-blob "$saltern_snapshot" "$@"
fi
exec "$saltern_node" "$@"
