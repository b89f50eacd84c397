import { createRequire } from 'node:module';
import { markOwnCodeRun } from './own-code-mark.ts';

// Beside its own variables, a user's JavaScript can leave values in these places.

let before: { globals: Set<string>; packages: Set<string>; env: NodeJS.ProcessEnv } | undefined;

const loadedPackages = () => createRequire('/').cache;

/** Before a user's JavaScript runs. */
export function beforeOwnCode(): void {
  markOwnCodeRun();
  before ??= {
    globals: new Set(Object.getOwnPropertyNames(globalThis)),
    packages: new Set(Object.keys(loadedPackages())),
    env: { ...process.env },
  };
}

/** Takes away the globals, the npm packages and the changes to the environment that have come since. */
export function restoreProcessState(): void {
  if (!before) return;
  const { globals, packages, env } = before;
  before = undefined;
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (!globals.has(name)) Reflect.deleteProperty(globalThis, name);
  }
  const loaded = loadedPackages();
  // A native addon cannot be loaded twice.
  for (const path of Object.keys(loaded)) if (!packages.has(path) && !path.endsWith('.node')) delete loaded[path];
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
  Object.assign(process.env, env);
}
