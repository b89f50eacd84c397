import { Script } from 'node:vm';
import { openParts } from './parts-file.mjs';

/** Gives the `require` of the pack's chunks, and the scripts that it has run so far. */
export function openChunks({ folder, pack, places, cache, requireOutside }) {
  const readPack = openParts(`${folder}/${pack}`);
  const modules = new Map();
  const scripts = new Map();

  function run(id) {
    const filename = `${folder}/${id.slice(2)}`;
    // The build leaves only ASCII in a chunk, and wraps it in a function.
    const source = readPack(...places[id]).toString('latin1');
    const script = new Script(source, { filename, cachedData: cache?.codeOf(id) });
    const module = { exports: {} };
    script.runInThisContext()(module, module.exports, load, filename, folder);
    scripts.set(id, script);
    modules.set(id, module);
    return module;
  }

  function load(id) {
    return id.startsWith('./') ? (modules.get(id) ?? run(id)).exports : requireOutside(id);
  }

  return { load, scripts };
}
