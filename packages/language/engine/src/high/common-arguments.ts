/** The documentation of an argument that every state takes. No run loads it. */
interface CommonArgument {
  readonly name: string;
  readonly type: string;
  /** Markdown paragraphs, of which the first is the summary. */
  readonly doc: string;
  /** An SLS text that uses it. A test compiles each. */
  readonly example?: string;
}

interface CommonArgumentGroup {
  readonly title: string;
  /** What holds for all of the group. */
  readonly doc?: string;
  readonly args: readonly CommonArgument[];
}

const STATES = 'list of states';
const CONDITIONS = 'text or boolean or mapping or list';

const REQUISITES: CommonArgumentGroup = {
  title: 'Requisites',
  doc: `A requisite ties a state to others. Each item of its list is \`module: ID\`, \`module: name\`, a bare ID or name, or \`sls: name\` for all states of a file. It may be a glob.

A requisite that matches nothing fails its own state. A \`module: ID\` in an \`_in\` form that matches nothing stops the run before it starts, and so do two states that require each other. In a longer cycle one state fails with \`Recursive requisite found\`, and its warning lists the cycle.

If one state's ID is the \`name\` of another in the same module, a requisite matches both. In \`use\` and the \`_in\` forms it matches only the ID.

A requisite must stand among the state's arguments. Beside the state it has no effect, and gets a warning. The setting \`disabled_requisites\` lists requisites that a run ignores.`,
  args: [
    {
      name: 'require',
      type: STATES,
      doc: 'Runs this state after those, and only if all of them succeeded.',
      example: `nginx:
  pkg.installed: []
  service.running:
    - require:
      - pkg: nginx`,
    },
    { name: 'require_any', type: STATES, doc: 'As `require`, but one success is enough, even if the others failed.' },
    { name: 'require_in', type: STATES, doc: 'Makes those states `require` this one.' },
    {
      name: 'watch',
      type: STATES,
      doc: `As \`require\`, and this state also reacts if one of those changed something. A service restarts, for example.

The page of each state says how it reacts. A state that has just made changes of its own does not react as well.`,
      example: `/etc/nginx/nginx.conf:
  file.managed:
    - source: salt://nginx/nginx.conf

nginx:
  service.running:
    - watch:
      - file: /etc/nginx/nginx.conf`,
    },
    { name: 'watch_any', type: STATES, doc: 'As `watch`, but one success is enough, even if the others failed.' },
    { name: 'watch_in', type: STATES, doc: 'Makes those states `watch` this one.' },
    {
      name: 'listen',
      type: STATES,
      doc: 'As `watch`, but the reaction comes once, at the end of the run, and the order of states does not change.',
    },
    { name: 'listen_in', type: STATES, doc: 'Makes those states `listen` to this one.' },
    {
      name: 'onchanges',
      type: STATES,
      doc: 'Runs this state only if one of those changed something, and none of them failed.',
      example: `/etc/aliases:
  file.managed:
    - source: salt://mail/aliases

newaliases:
  cmd.run:
    - onchanges:
      - file: /etc/aliases`,
    },
    {
      name: 'onchanges_any',
      type: STATES,
      doc: 'As `onchanges`, but one change is enough, even if the others failed.',
    },
    { name: 'onchanges_in', type: STATES, doc: 'Makes those states run only if this one changed something.' },
    {
      name: 'onfail',
      type: STATES,
      doc: 'Runs this state only if one of those failed.',
      example: `shop:
  service.running: []

logger the shop did not start:
  cmd.run:
    - onfail:
      - service: shop`,
    },
    { name: 'onfail_any', type: STATES, doc: 'The same as `onfail`.' },
    { name: 'onfail_all', type: STATES, doc: 'Runs this state only if all of those failed.' },
    { name: 'onfail_in', type: STATES, doc: 'Makes those states run only if this one failed.' },
    {
      name: 'prereq',
      type: STATES,
      doc: 'Runs this state before those, and only if a preview says that one of them will change something. If this state fails, they do not run.',
      example: `systemctl stop shop:
  cmd.run:
    - prereq:
      - file: /srv/shop/shop.jar

/srv/shop/shop.jar:
  file.managed:
    - source: salt://shop/shop.jar`,
    },
    { name: 'prereq_in', type: STATES, doc: 'Gives those states a `prereq` on this one.' },
    {
      name: 'use',
      type: STATES,
      doc: 'Takes from those states the arguments that this one lacks. Requisites and `order` are not taken, nor what those states `use` themselves.',
    },
    { name: 'use_in', type: STATES, doc: 'Makes those states `use` the arguments of this one.' },
  ],
};

const GUARDS: CommonArgumentGroup = {
  title: 'Guards',
  doc: `A guard decides whether a state runs. A state that its guard skips succeeds without changes. Guards also run under \`test=True\`, so they must change nothing.

A condition is a shell command, which holds if it exits with 0. It can also be a boolean, or a mapping that calls a function: \`fun\` names it, \`args\` has its positional arguments, and other keys are its keywords. That holds if the result is true. \`get_return\` picks one part of the result, by a path such as \`nginx:enabled\`.

A command runs with the state's \`cwd\`, \`env\`, \`runas\`, \`shell\`, \`prepend_path\`, \`umask\`, \`timeout\` and \`success_retcodes\`. The login \`shell\` of a \`user\` state is not used.`,
  args: [
    {
      name: 'onlyif',
      type: CONDITIONS,
      doc: 'Runs the state only if all these conditions hold.',
      example: `nginx -s reopen:
  cmd.run:
    - onlyif:
      - test -s /run/nginx.pid
      - fun: service.status
        args: [nginx]`,
    },
    {
      name: 'unless',
      type: CONDITIONS,
      doc: `Skips the state if all these conditions hold.

A command that cannot start, as in a missing \`cwd\`, fails the state. In a preview it counts as false.`,
      example: `a2enmod rewrite:
  cmd.run:
    - unless: a2query -m rewrite`,
    },
    {
      name: 'creates',
      type: 'text or list of texts',
      doc: 'Skips the state if all these paths exist.',
      example: `openssl dhparam -out /etc/ssl/dh.pem 2048:
  cmd.run:
    - creates: /etc/ssl/dh.pem`,
    },
    {
      name: 'cmd_opts_exclude',
      type: 'list of texts',
      doc: "Those of the state's arguments, such as `cwd` or `runas`, that the commands of its guards and its `undo` do not get.",
    },
  ],
};

const FAILURES: CommonArgumentGroup = {
  title: 'Failures and undo',
  args: [
    {
      name: 'check_cmd',
      type: 'text or list of texts',
      doc: `Commands that run after the state and decide whether it succeeded. Its changes stay either way.

They run even if a guard skipped the state, but not under \`test=True\`. A state that lists \`check_cmd\` among its own arguments, as \`file.managed\` does, checks the new file before it is put in place instead.`,
    },
    {
      name: 'retry',
      type: 'boolean or mapping',
      doc: `Runs the state again until it succeeds.

\`attempts\` is the most runs in all (2), \`interval\` the seconds between them (30), and \`splay\` the most seconds to add at random (0). \`until\` is the result to wait for (True). \`retry: True\` takes these defaults.`,
      example: `curl -fsS http://localhost:8080/health:
  cmd.run:
    - retry:
        attempts: 5
        interval: 10`,
    },
    {
      name: 'failhard',
      type: 'boolean',
      doc: 'Ends the run if this state fails. Reactions to `listen` that are already due still run. A preview goes on.',
    },
    {
      name: 'undo',
      type: 'text or boolean',
      doc: `A command that takes the state back when its run is undone. It runs as a guard's command does.

\`False\` keeps the state out of the journal. That suits a command that needs no undoing, or a folder too large to copy.`,
      example: `./manage migrate:
  cmd.run:
    - cwd: /srv/shop
    - undo: ./manage migrate --back`,
    },
    {
      name: 'drift',
      type: 'report or repair or off',
      doc: "What the minion does when it finds that the machine no longer fits this state. It overrides the minion's setting `drift`.",
      example: `/etc/ssh/sshd_config:
  file.managed:
    - source: salt://ssh/sshd_config
    - drift: repair`,
    },
  ],
};

const RUNNING: CommonArgumentGroup = {
  title: 'How a state runs',
  args: [
    {
      name: 'names',
      type: 'list',
      doc: 'Makes one state for each item, with that item as its `name`. An item may bring arguments of its own.',
      example: `shop folders:
  file.directory:
    - mode: '0755'
    - names:
      - /srv/shop
      - /srv/shop/private:
        - mode: '0700'`,
    },
    {
      name: 'order',
      type: 'integer or first or last',
      doc: "The state's place in the run, lowest first. A negative number counts from the end. Without it, states run in the order written. Requisites win over both.",
    },
    {
      name: 'parallel',
      type: 'boolean',
      doc: `Starts the next state without waiting for this one. A state that requires it still waits.

States share one process, so commands and downloads overlap, but work on local files does not. The setting \`state_max_parallel\` limits their number.`,
    },
    { name: 'runas', type: 'text', doc: "The user who runs the state's commands and those of its guards." },
    {
      name: 'umask',
      type: 'text',
      doc: "The umask while the state runs, such as `'027'`. Unless it is a `cmd` state, no other state runs beside it.",
    },
    {
      name: 'saltenv',
      type: 'text',
      doc: "The environment of the state's `salt://` files, if not that of its SLS file. The setting `lock_saltenv` forbids it.",
    },
    { name: 'provider', type: 'text', doc: 'The service manager of a `service` state. It fails any other state.' },
  ],
};

const AFTERWARDS: CommonArgumentGroup = {
  title: 'Reports and reloading',
  args: [
    {
      name: 'no_log',
      type: 'boolean',
      doc: 'The state logs nothing, and its name, comment, changes and warnings read `<redacted>` in returns and events. Its ID, its result and whether it changed anything remain.',
    },
    {
      name: 'fire_event',
      type: 'boolean or text',
      doc: "Sends the state's result to the master as the event `salt/state_result/JID/MINION/NAME`. A text replaces NAME.",
    },
    { name: 'reload_grains', type: 'boolean', doc: 'Reads grains and pillar again after the state.' },
    { name: 'reload_pillar', type: 'boolean', doc: 'Reads the pillar again after the state.' },
    { name: 'reload_modules', type: 'boolean', doc: 'Loads your own modules again if the state changed something.' },
    {
      name: 'force_reload_modules',
      type: 'boolean',
      doc: 'Loads your own modules again after the state, in any case.',
    },
  ],
};

/** Every name of `stateKeywords`, for the reference and for editors. */
export const COMMON_ARGUMENTS: readonly CommonArgumentGroup[] = [REQUISITES, GUARDS, FAILURES, RUNNING, AFTERWARDS];
