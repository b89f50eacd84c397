import { arg } from '@saltern/kit';
import { splitShellWords } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { Container } from './comparison.ts';
import { containerArgs, specificationOf } from './container-options.ts';
import {
  act,
  containerNamed,
  createContainer,
  findContainer,
  logsOf,
  removeContainer,
  runContainer,
  startContainer,
  stateOf,
  stopContainer,
} from './containers.ts';
import { type Engine, type Json, LONG_SECONDS, pathOf, splitOutput } from './engine.ts';
import { clientArgs, dockerFunction, filtersArg, flag } from './function.ts';
import { pullIfMissing, withTag } from './images.ts';

const name = arg.text.describe('The name or ID of the container.');
const image = arg.text.describe('The image, which is pulled if it is missing.');
const newName = arg.text.optional().describe('A name for it.');
const timeout = arg.count.optional().describe('The seconds that it has to stop, before it is killed.');
const all = flag('Those that are stopped too.');

type Listed = Json & { Id: string; Names?: string[] | null };

async function changeState(engine: Engine, name: string, goal: string, change: (found: Container) => Promise<unknown>) {
  const found = await containerNamed(engine, name);
  await change(found);
  const state = { old: stateOf(found), new: stateOf(await findContainer(engine, found.Id)) };
  return { result: (state.new ?? 'stopped') === goal, state };
}

const switching = (action: string, from: string[], goal: string, doc: string) =>
  dockerFunction(`${doc}, and returns its old and new state.`, { name }, (engine, args) =>
    changeState(engine, args.name, goal, async (found) => {
      if (!from.includes(stateOf(found) ?? '')) return;
      await act(engine, found.Id, action);
      if (action === 'kill' && !found.HostConfig.AutoRemove) await act(engine, found.Id, 'wait');
    }),
  );

type Outcome = Readonly<{ retcode: number; stdout: string; stderr: string; both: string }>;

const executing = (what: string, pick: (outcome: Outcome) => unknown) =>
  dockerFunction(
    `Runs a command in a container, and returns ${what}.`,
    {
      name,
      cmd: arg.text.describe('The command line.'),
      exec_driver: arg.ignored('docker-exec'),
      stdin: arg.unsupported('pipe it within the command'),
      python_shell: arg.flag.default(true).describe("Run it with the container's `sh`."),
      output_loglevel: arg.ignored('debug', 'quiet'),
      use_vt: arg.ignored(false),
      ignore_retcode: flag('A status other than 0 does not fail the job.'),
      keep_env: arg.ignored(false),
    },
    async (engine, args) => {
      const { Id } = await containerNamed(engine, args.name);
      const Cmd = args.python_shell ? ['sh', '-c', args.cmd] : splitShellWords(args.cmd);
      const json = { Cmd, AttachStdout: true, AttachStderr: true };
      const exec = `/exec/${(await engine.post(pathOf('containers', Id, 'exec'), { json })).Id}`;
      const output = splitOutput(
        await engine.bytes({ method: 'POST', path: `${exec}/start`, json: {}, seconds: LONG_SECONDS }),
      );
      const retcode = (await engine.get<{ ExitCode: number }>(`${exec}/json`)).ExitCode;
      if (retcode !== 0 && !args.ignore_retcode) engine.context.setExitStatus(retcode);
      return pick({
        retcode,
        stdout: output.stdout.trimEnd(),
        stderr: output.stderr.trimEnd(),
        both: output.both.trimEnd(),
      });
    },
  );

export const functions = {
  ps: dockerFunction(
    'Returns the containers, by their IDs.',
    { filters: filtersArg, all, verbose: flag('With all that `docker.inspect_container` gives, as `Info`.') },
    async (engine, { verbose, ...query }) => {
      const found: Record<string, unknown> = {};
      for (const { Id, Created, ...rest } of await engine.get<Listed[]>('/containers/json', query))
        found[Id] = {
          ...rest,
          Id,
          Time_Created_Epoch: Created,
          Info: verbose ? await findContainer(engine, Id) : undefined,
        };
      return found;
    },
    { examples: ['salt web1 docker.ps all=True'] },
  ),
  list_containers: dockerFunction(
    'Returns the names of the containers.',
    { all },
    async (engine, query) => {
      const names = (await engine.get<Listed[]>('/containers/json', query)).flatMap(({ Names }) => Names ?? []);
      // A link shows as a name with a second slash.
      return names
        .map((one) => one.replace(/^\//, ''))
        .filter((one) => !one.includes('/'))
        .sort();
    },
    { examples: ['salt web1 docker.list_containers all=True'] },
  ),
  exists: dockerFunction('Returns whether a container exists.', { name }, async (engine, args) =>
    Boolean(await findContainer(engine, args.name)),
  ),
  inspect_container: dockerFunction(
    'Returns all that the engine knows of a container.',
    { name },
    (engine, args) => containerNamed(engine, args.name),
    { examples: ['salt web1 docker.inspect_container web'] },
  ),
  state: dockerFunction(
    'Returns `running`, `paused` or `stopped`.',
    { name },
    (engine, args) => containerNamed(engine, args.name).then(stateOf),
    { examples: ['salt web1 docker.state web'] },
  ),
  pid: dockerFunction(
    "Returns the pid of a container's first process.",
    { name },
    async (engine, args) => (await containerNamed(engine, args.name)).State.Pid,
  ),
  port: dockerFunction(
    "Returns where a container's ports are published.",
    { name, private_port: arg.text.optional().describe('Only this port, as `80` or `80/tcp`.') },
    async (engine, { name, private_port: only }) => {
      const ports = Object.entries((await containerNamed(engine, name)).NetworkSettings.Ports ?? {});
      return Object.fromEntries(
        ports.filter(([port]) => only === undefined || port === only || port.startsWith(`${only}/`)),
      );
    },
    { examples: ['salt web1 docker.port web 80'] },
  ),
  top: dockerFunction(
    "Returns a container's processes.",
    { name },
    async (engine, args) => {
      const { Id } = await containerNamed(engine, args.name);
      const table = await engine.get<{ Titles: string[]; Processes: string[][] }>(pathOf('containers', Id, 'top'));
      return table.Processes.map((row) => Object.fromEntries(table.Titles.map((title, at) => [title, row[at]])));
    },
    { examples: ['salt web1 docker.top web'] },
  ),
  logs: dockerFunction(
    'Returns what a container has printed.',
    {
      name,
      stdout: arg.flag.default(true).describe('Its standard output.'),
      stderr: arg.flag.default(true).describe('Its standard error.'),
      timestamps: flag('With the time of each line.'),
      tail: arg.text.default('all').describe('Only so many of the last lines.'),
      since: arg.integer.optional().describe('Only from this time on, in seconds since 1970.'),
    },
    async (engine, { name, ...query }) => logsOf(engine, await containerNamed(engine, name), query),
    { examples: ['salt web1 docker.logs web tail=20'] },
  ),
  create: dockerFunction(
    'Creates a container, with the options of `docker_container.running`, and returns its `Id` and `Name`.',
    { image, name: newName, start: flag('Start it too.'), ...clientArgs, ...containerArgs },
    async (engine, args) => {
      const wanted = specificationOf(args);
      await pullIfMissing(engine, args.image);
      const made = await createContainer(engine, args.name, withTag(args.image), wanted);
      const Name = (await containerNamed(engine, made.Id)).Name.replace(/^\//, '');
      if (args.start) await startContainer(engine, made.Id, Name);
      return { ...made, Name, Started: args.start || undefined };
    },
    { examples: ['salt web1 docker.create nginx:1.27 name=web start=True'] },
  ),
  run_container: dockerFunction(
    'Runs a container as `docker_container.run` does, and returns its `ExitCode` and `Logs`.',
    {
      image,
      name: newName,
      ...clientArgs,
      bg: flag('Do not wait for it.'),
      replace: flag('Remove a stopped container that has the name.'),
      force: flag('With `replace`, remove a running one too.'),
      ...containerArgs,
    },
    async (engine, args) => {
      const wanted = specificationOf(args);
      await pullIfMissing(engine, args.image);
      return runContainer(engine, { ...args, image: withTag(args.image) }, wanted);
    },
    { examples: ["salt web1 docker.run_container shop:3 command='shop migrate' auto_remove=True"] },
  ),
  start: {
    ...switching('start', ['stopped', 'paused'], 'running', 'Starts a container'),
    examples: ['salt web1 docker.start web'],
  },
  pause: switching('pause', ['running'], 'paused', 'Freezes a container'),
  unpause: switching('unpause', ['paused'], 'running', 'Thaws a container'),
  kill: switching('kill', ['running', 'paused'], 'stopped', 'Kills a container'),
  stop: dockerFunction(
    'Stops a container, and returns its old and new state.',
    { name, timeout, unpause: flag('Stop it even if it is paused.') },
    (engine, args) =>
      changeState(
        engine,
        args.name,
        'stopped',
        async (found) => (args.unpause || !found.State.Paused) && stopContainer(engine, found, args.timeout),
      ),
    { examples: ['salt web1 docker.stop web timeout=30'] },
  ),
  restart: dockerFunction(
    'Restarts a container, and returns its old and new state.',
    { name, timeout },
    async (engine, args) => {
      const outcome = await changeState(engine, args.name, 'running', ({ Id }) =>
        act(engine, Id, 'restart', { t: args.timeout }),
      );
      return { ...outcome, restarted: outcome.result || undefined };
    },
    { examples: ['salt web1 docker.restart web'] },
  ),
  signal: dockerFunction(
    'Sends a signal to a container.',
    { name, signal: arg.text.describe('Such as `SIGHUP`.') },
    async (engine, { name, signal }) =>
      act(engine, (await containerNamed(engine, name)).Id, 'kill', { signal }).then(() => true),
    { examples: ['salt web1 docker.signal web SIGHUP'] },
  ),
  wait: dockerFunction(
    'Waits until a container has stopped, and returns its `exit_status`.',
    {
      name,
      ignore_already_stopped: flag('One that is stopped already is a success.'),
      fail_on_exit_status: flag('The `result` is False unless the status is 0.'),
    },
    async (engine, args) => {
      const found = await containerNamed(engine, args.name);
      const exit_status = (await act(engine, found.Id, 'wait')).StatusCode;
      const result = (found.State.Running || args.ignore_already_stopped) && !(args.fail_on_exit_status && exit_status);
      return { result, state: { old: stateOf(found), new: 'stopped' }, exit_status };
    },
  ),
  rename: dockerFunction(
    'Renames a container.',
    { name, new_name: arg.text.describe('Its new name.') },
    async (engine, args) =>
      act(engine, (await containerNamed(engine, args.name)).Id, 'rename', { name: args.new_name }).then(() => true),
  ),
  rm: dockerFunction(
    'Removes a container, and returns its ID in a list.',
    {
      name,
      force: flag('Kill it if it runs.'),
      volumes: flag('Remove its unnamed volumes too.'),
      stop: flag('Stop it if it runs.'),
      timeout,
    },
    async (engine, args) => {
      const found = await containerNamed(engine, args.name);
      if (found.State.Running && !args.force && !args.stop)
        throw new UserError(`Container '${args.name}' is running, use force=True to forcibly remove this container`);
      if (args.stop && !args.force) await stopContainer(engine, found, args.timeout);
      return removeContainer(engine, found.Id, { force: args.force, v: args.volumes });
    },
    { examples: ['salt web1 docker.rm web stop=True'] },
  ),
  run: { ...executing('what it printed', ({ both }) => both), examples: ["salt web1 docker.run web 'nginx -t'"] },
  run_all: {
    ...executing('its `retcode`, `stdout` and `stderr`', ({ both: _, ...rest }) => rest),
    examples: ["salt web1 docker.run_all web 'nginx -t'"],
  },
  run_stdout: executing('its standard output', ({ stdout }) => stdout),
  run_stderr: executing('its standard error', ({ stderr }) => stderr),
  retcode: executing('its exit status', ({ retcode }) => retcode),
};
