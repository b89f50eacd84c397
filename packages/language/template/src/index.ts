// A text is parsed once, into a bounded cache. Its statements become closures, which suspend only to wait for a
// function or a file. provenance/ follows which texts came from data, so that only the tree and the pillar can spell
// slots, tokens and YAML.

export * from './environment.ts';
export * from './inspection.ts';
export { BoundedCache } from './jinja/bounded-cache.ts';
export { wrapLine } from './jinja/builtins/word-wrap.ts';
export { renderDocument, renderJinja } from './jinja/render.ts';
export { notePlain } from './jinja/values/conversion.ts';
export { type Overseer, overseerOf } from './overseer.ts';
export * from './own-code.ts';
export { readDocument } from './provenance/document.ts';
export { Marks, mayHoldPlaceholder } from './provenance/marks.ts';
export { FOREIGN_KEY, foreignSigns, unmask } from './provenance/masks.ts';
export { exportPillar, importPillar } from './provenance/pillar.ts';
export { Provenance, trusted } from './provenance/provenance.ts';
export { finishSlot, parseSlot, SLOT_PREFIX } from './provenance/slot.ts';
export { textsIn } from './provenance/texts.ts';
export { RenderError } from './render-error.ts';
export { renderData } from './renderers/index.ts';
export { renderPython } from './renderers/python.ts';
export { loadMako, loadNunjucks, renderersOf } from './renderers/registry.ts';
