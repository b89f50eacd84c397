import { Script } from 'node:vm';
import { openParts } from './parts-file.mjs';
import { scriptName } from './stack-traces.mjs';

/** The chunks that a process has run. Those in a snapshot outlive the process that ran them, so `open` may come again. */
export class Chunks {
  /** Those that this very process has run. */
  scripts = new Map();
  #modules = new Map();
  #opened;

  constructor(folder, hash, places) {
    this.folder = folder;
    this.hash = hash;
    this.places = JSON.parse(places);
  }

  open(cache, requireOutside) {
    this.#opened = { cache, requireOutside, readPack: openParts(`${this.folder}/code-${this.hash}.pack`) };
  }

  /** The `require` of a chunk. */
  load = (id) =>
    id.startsWith('./') ? (this.#modules.get(id) ?? this.#run(id)).exports : this.#opened.requireOutside(id);

  readSourceMap = (id) => {
    const [offset, codeLength, mapLength] = this.places[id];
    return JSON.parse(this.#opened.readPack(offset + codeLength, mapLength).toString('latin1'));
  };

  #run(id) {
    const { cache, readPack } = this.#opened;
    // The build leaves only ASCII in a chunk, and wraps it in a function.
    const source = readPack(this.places[id][0], this.places[id][1]).toString('latin1');
    const script = new Script(source, { filename: scriptName(id), cachedData: cache?.codeOf(id) });
    const module = { exports: {} };
    script.runInThisContext()(module, module.exports, this.load, `${this.folder}/${id.slice(2)}`, this.folder);
    this.scripts.set(id, script);
    this.#modules.set(id, module);
    return module;
  }
}
