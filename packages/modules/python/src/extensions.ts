import { type Context, callDefinition, contextBehind } from '@saltern/engine';
import { KINDS, type KindName, splitName } from '@saltern/registry';
import type { Functions } from '@saltern/template';
import {
  isMapping,
  isTruthy,
  type Loose,
  type Mapping,
  mapping,
  str,
  toValue,
  UserError,
  type Value,
} from '@saltern/values';
import { callerIn, seeing } from './callers.ts';
import { functionDefinition } from './function-definition.ts';
import type { Caller } from './interpreter.ts';
import type { Library } from './library.ts';
import type { PythonFunction } from './python-function.ts';

/** One definition of a kind, and the files that may hold it. */
export interface Extension {
  readonly kind: KindName;
  readonly name: string;
  readonly paths: readonly string[];
  /** Only on a master. */
  masterId?(): Promise<string>;
}

/** The Python behind an extension. */
class Files {
  constructor(
    private readonly library: Library,
    readonly extension: Extension,
  ) {}

  /** The first of these functions that it has. Throws if none of its files loads. */
  async find(caller: Caller, ...wanted: string[]): Promise<PythonFunction | undefined> {
    const { kind, name, paths } = this.extension;
    const module = KINDS[kind].hasMembers ? splitName(name)[0] : name;
    let [isLoaded, reason] = [false, ''];
    for (const path of paths) {
      const file = await this.library.load(path, caller, !isLoaded);
      if (file.hasFailed) throw new UserError(`Failed to load ${path}: ${file.reason}`);
      reason ||= file.reason ?? '';
      if (!file.names.includes(module)) continue;
      isLoaded = true;
      const found = file.functions.find((own) => wanted.includes(own.name));
      if (found) return found;
    }
    if (isLoaded) return undefined;
    throw new UserError(`'${module}' __virtual__ returned False${reason && `: ${reason}`}`);
  }

  async require(caller: Caller, ...wanted: string[]): Promise<PythonFunction> {
    const found = await this.find(caller, ...wanted);
    if (found) return found;
    const { kind, name } = this.extension;
    if (KINDS[kind].hasMembers) throw new UserError(`'${name}' is not available.`);
    throw new UserError(`The ${KINDS[kind].noun} '${name}' has no function ${wanted[0]}()`);
  }

  /** `set` is also `set_`, as a file names it to spare Python's own. */
  async call(caller: Caller, name: string, args: Loose[], kwargs: Mapping = new Map()): Promise<Value> {
    return (await (await this.require(caller, name, `${name}_`)).call('call', { args, kwargs }, caller)).value;
  }
}

/** What an external pillar, tops or a renderer is given. */
interface Request {
  readonly functions: Functions;
  readonly grains: Mapping;
  readonly pillar: Mapping;
  readonly opts: Mapping;
  readonly id: string;
  readonly options?: Value;
  readonly saltenv?: string;
  readonly sls?: string;
  readonly path?: string;
  readonly variables: Mapping;
}

function callerFor({ functions, grains, pillar }: Request, opts: Mapping): Caller {
  const context = contextBehind(functions);
  if (!context) throw new UserError('Python cannot run here');
  return seeing(callerIn(context), { grains: () => grains, pillar: () => pillar, opts: () => opts });
}

/** Its `__context__` lasts from one look to the next. */
const beaconCaller = (context: Context): Caller => ({ ...callerIn(context), jid: 'beacon' });

const asBeaconConfig = (options: Mapping): Mapping[] => Array.from(options, (entry) => new Map([entry]));

type Method = (files: Files, ...args: never[]) => Promise<unknown>;

/** Each kind's methods, in the terms in which Salt calls that kind. */
const METHODS: Partial<Record<KindName, Record<string, Method>>> = {
  pillar: {
    async compile(files, request: Request) {
      const { id, pillar, options = null, opts } = request;
      // Code tells by this whether it compiles the master's own pillar.
      const ownId = await files.extension.masterId?.();
      const caller = callerFor(request, ownId === undefined ? opts : new Map(opts).set('id', ownId));
      const [rest, kwargs] = isMapping(options) ? [[], options] : [Array.isArray(options) ? options : [options], {}];
      const own = await files.require(caller, 'ext_pillar');
      return (await own.call('ext_pillar', { args: [id, pillar, ...rest], kwargs }, caller)).value;
    },
  },
  tops: {
    async match(files, request: Request) {
      const { opts, grains } = request;
      return (await files.call(callerFor(request, opts), 'top', [], mapping({ opts, grains }))) ?? new Map();
    },
  },
  renderers: {
    async render(files, input: Value, request: Request) {
      const { saltenv = 'base', sls = '', path, variables, options } = request;
      const caller = callerFor(request, request.opts);
      const argline = isTruthy(options ?? null) ? [options].flat().join(' ') : undefined;
      const kwargs = new Map([...variables, ...mapping({ tmplpath: path, argline })]);
      const own = await files.require(caller, 'render');
      return (await own.call('renderer', { args: [input, saltenv, sls], kwargs }, caller)).value;
    },
  },
  runners: {
    async run(files, given: { __args: Value[]; __kwargs: Mapping }, context: Context) {
      const own = await files.require(callerIn(context), splitName(files.extension.name)[1]);
      const { value, status } = await callDefinition(
        context,
        functionDefinition(own),
        given.__args,
        given.__kwargs,
        'job',
      );
      context.setExitStatus(status);
      return value;
    },
  },
  returners: {
    send(files, given: Loose, context: Context) {
      const result = toValue(given) as Mapping;
      for (const arg of [result.get('fun_args') ?? []].flat(2)) if (isMapping(arg)) arg.delete('__kwarg__');
      return files.call(callerIn(context), 'returner', [result]);
    },
    sendEvents: (files, events: Loose, context: Context) => files.call(callerIn(context), 'event_return', [events]),
  },
  beacons: {
    async validate(files, options: Mapping, context: Context) {
      const caller = beaconCaller(context);
      if (!(await files.find(caller, 'validate'))) return undefined;
      const [isValid = null, why = 'Its validate() refuses the options'] = [
        await files.call(caller, 'validate', [asBeaconConfig(options)]),
      ].flat();
      return isTruthy(isValid) ? undefined : str(why);
    },
    async look(files, options: Mapping, context: Context) {
      const events = (await files.call(beaconCaller(context), 'beacon', [asBeaconConfig(options)])) ?? [];
      if (!Array.isArray(events) || !events.every(isMapping)) throw new UserError('It must return a list of dicts');
      return events.map((event) => ({
        tag: str(event.get('tag') ?? ''),
        data: new Map([...event].filter(([key]) => key !== 'tag')),
      }));
    },
  },
  engines: {
    start: (files, options: Mapping, context: Context) =>
      files.call({ ...callerIn(context), limitSeconds: 0 }, 'start', [], options),
  },
  sdb: {
    get: (files, key: string, profile: Mapping, context: Context) =>
      files.call(callerIn(context), 'get', [key], mapping({ profile })),
    set: (files, key: string, value: Value, profile: Mapping, context: Context) =>
      files.call(callerIn(context), 'set', [key, value], mapping({ profile })),
    delete: (files, key: string, profile: Mapping, context: Context) =>
      files.call(callerIn(context), 'delete', [key], mapping({ profile })),
  },
  serializers: {
    serialize: (files, data: Value, options: Mapping, context: Context) =>
      files.call(callerIn(context), 'serialize', [data], options),
    deserialize: (files, text: string, options: Mapping, context: Context) =>
      files.call(callerIn(context), 'deserialize', [text], options),
  },
  output: {
    async print(files, value: Value, { opts, log }: Pick<Context, 'opts' | 'log'>) {
      const answer = async (question: string): Promise<Loose> => {
        if (question === 'opts') return opts;
        throw new UserError('An outputter has only __opts__');
      };
      return (await files.call({ log, jid: 'output', answer }, 'output', [value])) ?? undefined;
    },
  },
};

/** Calls a method of an extension's definition, with the arguments that one in TypeScript would get. */
export function useExtension(
  library: Library,
  extension: Extension,
  method: string,
  args: unknown[],
): Promise<unknown> {
  const call = METHODS[extension.kind]?.[method] as Method;
  return call(new Files(library, extension), ...(args as never[]));
}
