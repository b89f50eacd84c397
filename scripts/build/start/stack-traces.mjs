/** What V8 calls a chunk. It goes into the code caches, so it is no path. */
export const scriptName = (id) => `saltern:${id.slice(2)}`;

const PLACE_IN_CHUNK = /\bsaltern:([^\s:()]+):(\d+):(\d+)/g;

/**
 * Has stack traces name source files and lines. V8 writes a trace only when `stack` is first read, so no source map is
 * read before that.
 */
export function nameSourcesInTraces(readSourceMap, requireOutside) {
  const maps = new Map();
  function inSource(place, chunk, line, column) {
    try {
      if (!maps.has(chunk)) maps.set(chunk, new (requireOutside('node:module').SourceMap)(readSourceMap(`./${chunk}`)));
      const { originalSource, originalLine } = maps.get(chunk).findEntry(line - 1, column - 1);
      return originalSource ? `${originalSource}:${originalLine + 1}` : place;
    } catch {
      // Nothing may hide the error that is being described.
      return place;
    }
  }
  const usual = Error.prepareStackTrace;
  if (usual) Error.prepareStackTrace = (error, frames) => usual(error, frames).replace(PLACE_IN_CHUNK, inSource);
}
