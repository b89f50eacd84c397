// What a host's shell runs before Saltern is there. Only POSIX sh and the tools of any Linux may be used.

/** Prints its kind: `platform SYSTEM MACHINE LIBC [gzip] [dpkg] [rpm]`. */
export const DESCRIBE_PLATFORM = `libc=glibc
for loader in /lib/ld-musl-*; do
  [ ! -e "$loader" ] || [ -e /etc/ld.so.cache ] || libc=musl
done
tools=
for tool in gzip dpkg rpm; do ! command -v $tool >/dev/null || tools="$tools $tool"; done
echo "platform $(uname -sm) $libc$tools"`;

/**
 * `use_folder PATH` makes it, and gives its real path in `folder` if nobody else can change what it holds; else it says
 * why in `fault`. The user behind sudo can do all that this shell can, and so may own the folders above.
 */
export const USE_FOLDER = `uid=$(id -u)
use_folder() {
  if [ ! -d "$1" ] && ! fault=$(umask 077; LC_ALL=C mkdir -p "$1" 2>&1); then return 1; fi
  fault="$1 is a link, or belongs to another user"
  [ ! -h "$1" ] && [ -O "$1" ] && cd -P "$1" || return
  folder=$PWD
  for path in "$1" "$folder"; do
    while path=\${path%/*}; [ -n "$path" ]; do set -- "$@" "$path"; done
  done
  fault=$({ ls -ldn / "$folder/." "$@" 2>&1 || echo; } | while read -r mode links owner rest; do
    case $owner in 0 | "$uid" | "\${SUDO_UID:-0}") ;; *) mode=open ;; esac
    case $rest in */.) ;; *) case $mode in l* | d????????[tT]*) continue ;; esac ;; esac
    case $mode in open | ?????w* | ????????w*) echo "/\${rest#*/} can be changed by another user"; break ;; esac
  done)
  cd "$HOME" 2>/dev/null || cd /
  [ -z "$fault" ]
}`;

/**
 * Sets `lasting`, for keys and journals, and `base`, for runtimes and caches. Every session holds `base` open on
 * descriptor 8, which is how one knows that it is alone and may remove things.
 */
export const CHOOSE_FOLDERS = `${USE_FOLDER}
[ "$uid" = 0 ] && lasting=/var/lib/saltern-ssh || lasting=$HOME/.saltern-ssh
{ use_folder "$lasting" || use_folder "/var/tmp/.saltern-ssh-$uid"; } && lasting=$folder || lasting=
if [ -n "$thin_dir" ]; then
  case $thin_dir in /*) ;; *) thin_dir=$HOME/\${thin_dir#'~/'} ;; esac
  [ -e "$thin_dir" ] && is_new= || is_new=yes
  use_folder "\${thin_dir%/}/saltern-$uid" || fail "The thin_dir cannot be used: $fault"
  [ -z "$is_new" ] || (: >"$folder/made-thin-dir")
elif [ -z "$lasting" ]; then
  fail "There is no folder for the runtime: $fault. Name one with thin_dir in the roster."
fi
base=$folder lasting=\${lasting:-$folder}
exec 8<"$base"
is_alone() {
  for process in /proc/[0-9]*; do
    if [ "$process" != /proc/$$ ] && [ "$process/fd/8" -ef "$base" ]; then return 1; fi
  done
}
for runtime in "$base"/runtime-*; do [ ! -x "$runtime/node/bin/node" ] || echo "has \${runtime##*/}"; done`;

/** One earlier runtime stays, so that two callers of different releases do not send theirs in turn. */
export const PRUNE = `if is_alone; then
  rm -rf "$base"/.incoming.*
  for runtime in "$base"/runtime-*; do
    if [ -e "$runtime/superseded" ]; then mv "$runtime" "$base/.incoming.old" && rm -rf "$base/.incoming.old"
    elif [ -d "$runtime" ]; then (: >"$runtime/superseded")
    fi
  done
fi
:`;

export const DISCARD = 'mv "$base/$name" "$base/.incoming.broken.$$" && rm -rf "$base/.incoming.broken.$$"; :';

/** For `$base/$name`. Whatever fails, the half-made copy goes, so a full disk is left no fuller. */
export const BEGIN_UNPACKING = `incoming=$base/.incoming.$$
trap 'rm -rf "$incoming"' EXIT
trap 'exit 1' HUP PIPE TERM
command -v tar >/dev/null || fail "The host has no tar"
rm -rf "$incoming"
(umask 077; export LC_ALL=C; mkdir "$incoming" "$incoming/all" && cd "$incoming" && : >probe && chmod 700 probe) || fail
[ -x "$incoming/probe" ] || fail "$base is mounted noexec"`;

export const unpack = (isCompressed: boolean): string =>
  `umask 022; cd "$incoming/all" && ${isCompressed ? 'gzip -dc | ' : ''}LC_ALL=C tar -xf -`;

/** Moving it into `base` is one rename, which fails if another caller was first. */
export const END_UNPACKING = `mv "$incoming"/all/* "$incoming/$name" || fail
"$incoming/$name/node/bin/node" -v >/dev/null || fail "The runtime does not run on this host"
fault=$(mv "$incoming/$name" "$base/" 2>&1) || [ -x "$base/$name/node/bin/node" ] || fail "$fault"
rm -rf "$incoming"`;

export const WIPE = `exec 8<&-
if is_alone; then
  [ -e "$base/made-thin-dir" ] || thin_dir=
  rm -rf "$base"/runtime-* "$base"/.incoming.* "$base/cache" "$base/made-thin-dir"
  rmdir "$base" "$thin_dir"
fi 2>/dev/null`;
