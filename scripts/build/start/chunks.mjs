import { openSync, readSync } from 'node:fs';
import { Script } from 'node:vm';

/**
 * Gives the `require` of the pack's chunks, and the scripts that it has run so far. The pack stays open, so a process
 * can go on loading from it after an upgrade has removed it.
 */
export function openChunks({ path, places, compiled, requireOutside }) {
  const pack = openSync(path);
  const modules = new Map();
  const scripts = new Map();

  function run(id, [offset, length]) {
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(pack, bytes, 0, length, offset) !== length) throw new Error(`${path} is cut short`);
    const filename = `${__dirname}/${id.slice(2)}`;
    // The build leaves only ASCII in a chunk, and wraps it in a function.
    const script = new Script(bytes.toString('latin1'), { filename, cachedData: compiled.get(id) });
    const module = { exports: {} };
    script.runInThisContext()(module, module.exports, load, filename, __dirname);
    scripts.set(id, script);
    modules.set(id, module);
    return module;
  }

  function load(id) {
    return id.startsWith('./') ? (modules.get(id) ?? run(id, places[id])).exports : requireOutside(id);
  }

  return { load, scripts };
}
