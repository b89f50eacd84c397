export * from './environment.ts';
export * from './inspection.ts';
export { BoundedCache } from './jinja/bounded-cache.ts';
export { wrapLine } from './jinja/builtins/word-wrap.ts';
export { renderJinja } from './jinja/render.ts';
export { RenderError } from './render-error.ts';
export { renderData } from './renderers/index.ts';
export { renderPython } from './renderers/python.ts';
