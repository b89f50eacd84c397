import { createRequire } from 'node:module';
import { posix } from 'node:path';
import { compileFunction } from 'node:vm';
import type { Logger, MinionSettings } from '@saltern/config';
import {
  type CodeSettings,
  type KindName,
  namesOfFiles,
  OWN_CODE_EXTENSION,
  type OwnFile,
  readOwnCode,
  syncedCodeStamp,
} from '@saltern/registry';
import { messageOf, UserError } from '@saltern/values';
import * as moduleApi from './module-api.ts';
import { beforeOwnCode } from './process-state.ts';

export type Exports = Readonly<Record<string, unknown>>;

interface PythonFile {
  /** As the user knows it, such as `_modules/vault.py`. */
  readonly path: string;
  readonly source: string;
  /** The modules that it may answer to. */
  readonly names: readonly string[];
}

/** The user's files of one kind, as one sync left them. Each runs when it is first asked for. */
export interface OwnCode {
  readonly names: readonly string[];
  /** These run in another process, and are not among `names`. */
  readonly python: readonly PythonFile[];
  /** `undefined` when there is no such file, or when it fails to load, which is logged once. */
  load(name: string): Exports | undefined;
  /** Why `load` gave nothing for a file that there is. */
  faultOf(name: string): string | undefined;
  /** The file as the user knows it, such as `_modules/vault.ts`. */
  labelOf(name: string): string;
}

/** The error with the innermost line of the user's code. Compiling keeps lines where they were. */
export function describeOwnFault(error: unknown, label: string): string {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  const [place = label] = /(?<=[ (])_[a-z]+\/[^\s:()]+:\d+/.exec(stack) ?? [];
  return `${place}: ${messageOf(error)}`;
}

const withoutExtension = (path: string): string => path.replace(OWN_CODE_EXTENSION, '');

/** A user who has no code. */
export const NO_OWN_CODE: OwnCode = {
  names: [],
  python: [],
  load: () => undefined,
  faultOf: () => undefined,
  labelOf: (name) => name,
};

export type OwnCodeSettings = CodeSettings &
  Pick<MinionSettings, 'config_dir' | 'python_executable' | 'python_timeout'>;

function openOwnCode(settings: OwnCodeSettings, kind: KindName, log: Logger): OwnCode {
  const files = new Map<string, Exclude<OwnFile, { python: string }>>();
  const python: PythonFile[] = [];
  for (const [path, file] of readOwnCode(settings, kind)) {
    if ('python' in file) python.push({ path: `_${kind}/${path}`, source: file.python, names: file.names });
    else files.set(path, file);
  }
  const paths = new Map([...files.keys()].map((path) => [withoutExtension(path), path]));
  const evaluated = new Map<string, { exports: Exports }>();
  const faults = new Map<string, string>();

  function importFrom(path: string, specifier: string): unknown {
    if (specifier === 'saltern') return moduleApi;
    if (!specifier.startsWith('.')) return createRequire(`${settings.config_dir}/`)(specifier);
    const wanted = posix.join(posix.dirname(path), specifier);
    const found = files.has(wanted) ? wanted : (paths.get(withoutExtension(wanted)) ?? paths.get(`${wanted}/index`));
    if (found === undefined) throw new UserError(`'${specifier}' is no file of _${kind}/`);
    return evaluate(found);
  }

  function evaluate(path: string): Exports {
    const known = evaluated.get(path);
    if (known) return known.exports;
    const file = files.get(path) ?? { fault: `There is no ${path}` };
    if ('fault' in file) throw new UserError(file.fault);
    const module = { exports: {} };
    evaluated.set(path, module);
    beforeOwnCode();
    try {
      const body = compileFunction(file.code, ['exports', 'require', 'module'], { filename: `_${kind}/${path}` });
      body(module.exports, (specifier: string) => importFrom(path, specifier), module);
    } catch (error) {
      evaluated.delete(path);
      throw error;
    }
    return module.exports;
  }

  const names = [...new Set(namesOfFiles(files.keys()))];
  const labelOf = (name: string): string => `_${kind}/${paths.get(name)}`;
  return {
    names,
    python,
    labelOf,
    faultOf: (name) => faults.get(name),
    load(name) {
      if (!names.includes(name) || faults.has(name)) return undefined;
      try {
        return evaluate(paths.get(name) as string);
      } catch (error) {
        const fault = `Failed to load ${describeOwnFault(error, labelOf(name))}`;
        faults.set(name, fault);
        log.error(fault);
        return undefined;
      }
    },
  };
}

/** Gives the code of the latest sync, whichever process made it, at the cost of one `stat`. */
export function followOwnCode(settings: OwnCodeSettings, kind: KindName, log: Logger): () => OwnCode {
  let latest: { stamp: string; code: OwnCode } | undefined;
  return () => {
    const stamp = syncedCodeStamp(settings, kind);
    if (stamp === undefined) return NO_OWN_CODE;
    if (latest?.stamp !== stamp) latest = { stamp, code: openOwnCode(settings, kind, log) };
    return latest.code;
  };
}
