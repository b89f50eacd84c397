export async function buildConsole(_root, _outDir) {}
