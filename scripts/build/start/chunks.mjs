import { Script } from 'node:vm';
import { openParts } from './parts-file.mjs';
import { scriptName } from './stack-traces.mjs';

/** Gives the `require` of the pack's chunks, the scripts that it has run so far, and a reader of their source maps. */
export function openChunks({ folder, pack, places, cache, requireOutside }) {
  const readPack = openParts(`${folder}/${pack}`);
  const modules = new Map();
  const scripts = new Map();

  function run(id) {
    // The build leaves only ASCII in a chunk, and wraps it in a function.
    const source = readPack(places[id][0], places[id][1]).toString('latin1');
    const script = new Script(source, { filename: scriptName(id), cachedData: cache?.codeOf(id) });
    const module = { exports: {} };
    script.runInThisContext()(module, module.exports, load, `${folder}/${id.slice(2)}`, folder);
    scripts.set(id, script);
    modules.set(id, module);
    return module;
  }

  function load(id) {
    return id.startsWith('./') ? (modules.get(id) ?? run(id)).exports : requireOutside(id);
  }

  function readSourceMap(id) {
    const [offset, codeLength, mapLength] = places[id];
    return JSON.parse(readPack(offset + codeLength, mapLength).toString('latin1'));
  }

  return { load, scripts, readSourceMap };
}
