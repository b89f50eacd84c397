import type { Kind } from './declaration.ts';

/** What each kind does, with its options as YAML. It is apart from the readers so that no daemon loads it. */
export const BEACON_DOCS: Readonly<Record<Kind, { readonly doc: string; readonly example: string }>> = {
  btmp: {
    doc: `Reports failed logins from its start on. Options: \`users\`, \`groups\` and \`defaults\`, each with an
optional \`time_range\` of \`start\` and \`end\`. The data has \`user\`, \`line\`, \`hostname\`, \`addr\` and \`time\`.`,
    example: '- users: {root: {}}',
  },
  cert_info: {
    doc: `Reports certificates that expire within \`notify_days\` (45), or always with -1. Each of \`files\` may have
its own. The data has \`certificates\`. Give it a long \`interval\`.`,
    example: '- files: [/etc/ssl/shop.pem]\n- notify_days: 30\n- interval: 86400',
  },
  diskusage: {
    doc: `Reports mount points that are fuller than a percentage. Each key is a regular expression. The data has
\`mount\` and \`diskusage\`.`,
    example: '- /: 90%\n- interval: 120',
  },
  inotify: {
    doc: `Reports changes to files. The tag ends in the folder or the watched file, and the data has \`path\` and
\`change\`. It needs \`python3\`, or the Python that \`python_executable\` names.

Each path of \`files\` takes \`mask\`, \`recurse\`, \`auto_add\` (also watch new folders) and \`exclude\`. The
default mask is \`create\`, \`delete\`, \`modify\`, \`moved_from\` and \`moved_to\`. Equal events in a row are
sent as one, and with \`coalesce\` all equal ones of an interval. It reports 1,000 changes an interval, or
one with the mask \`oneshot\`.

A path may be absent at first, and stays watched when it is replaced. A file that is moved over a
watched file, as editors do, counts as \`modify\`, or else as \`close_write\`. What a new folder holds when
\`auto_add\` reaches it counts as \`create\`, and each file as \`close_write\` too.`,
    example:
      '- files:\n    /etc/nginx: {recurse: True, auto_add: True, mask: [close_write, delete]}\n- disable_during_state_run: True',
  },
  journald: {
    doc: `Reports new entries of the journal that have all the fields under one name of \`services\`. The tag ends
in that name, and the data has the entry's fields. It runs \`journalctl\`.`,
    example: '- services:\n    sshd: {SYSLOG_IDENTIFIER: sshd, PRIORITY: 3}',
  },
  load: {
    doc: `Reports a load average that is outside its least and most value. It also takes \`onchangeonly\` and
\`emitatstartup\`. The data has \`1m\`, \`5m\` and \`15m\`.`,
    example: '- averages: {5m: [0, 8]}\n- onchangeonly: True',
  },
  log: {
    doc: `Reports new lines of \`file\` whose start fits the \`regex\` of one of \`tags\`. The event's tag ends in that
one, and the data has \`raw\` and \`match\`.

It looks at the first 8,192 characters of a line. Like \`wtmp\` and \`btmp\`, it reads 1 MiB an interval,
and follows a file that is rotated or emptied.`,
    example: "- file: /var/log/shop.log\n- tags:\n    error: {regex: '.*ERROR'}",
  },
  memusage: {
    doc: 'Reports that more than `percent` of the memory is in use. The data has `memusage`.',
    example: '- percent: 90%\n- interval: 60',
  },
  network_info: {
    doc: `Reports the counters of an interface when one is \`equal\` to its limit or, by \`type\`, \`greater\`. They are
\`bytes_sent\`, \`bytes_recv\`, \`packets_sent\`, \`packets_recv\`, \`errin\`, \`errout\`, \`dropin\` and \`dropout\`.
The data has \`interface\` and \`network_info\`.`,
    example: '- interfaces:\n    eth0: {type: greater, errin: 100}',
  },
  pkg: {
    doc: `Reports when one of \`pkgs\` changes between \`not-installed\`, \`installed\` and \`upgrade\`. With \`refresh\` it
reads the repositories, at most every five minutes. The data has \`pkg\`, \`version\` and \`status\`. Give it
a long \`interval\`.`,
    example: '- pkgs: [openssl]\n- interval: 3600',
  },
  ps: {
    doc: `Reports each of \`processes\` that is \`running\`, or \`stopped\`, as given. The data has \`Running\` or
\`Stopped\` under its name.`,
    example: '- processes: {nginx: stopped}',
  },
  service: {
    doc: `Reports whether each of \`services\` runs. Each takes \`onchangeonly\`, \`emitatstartup\`, \`delay\` and
\`uncleanshutdown\`. The tag ends in the service. The data has \`service_name\`, and \`running\` under that
name.`,
    example: '- services:\n    nginx: {onchangeonly: True}',
  },
  status: {
    doc: `Sends the results of functions of \`status\`, each with \`all\` or the keys to send. The tag ends in the
time, and the results are under \`data\`.`,
    example: '- loadavg: [all]\n- interval: 60',
  },
  swapusage: {
    doc: 'Reports that more than `percent` of the swap space is in use. The data has `swapusage`.',
    example: '- percent: 50%\n- interval: 60',
  },
  wtmp: {
    doc: `Reports logins and logouts from its start on. Options: \`users\`, \`groups\` and \`defaults\`, each with an
optional \`time_range\` of \`start\` and \`end\`. The data has \`user\`, \`line\`, \`hostname\`, \`addr\` and \`time\`,
and the \`action\`.`,
    example: "- groups:\n    sudo: {time_range: {start: '8pm', end: '6am'}}",
  },
};
