// One model runs from YAML through Jinja, states and the wire to the outputters, because trees rely on Python's:
// mappings are `Map`, whole floats stay floats, and integers keep their digits.

export * from './compare.ts';
export * from './document-limits.ts';
export * from './durations.ts';
export * from './errors.ts';
export * from './lookup.ts';
export * from './maps.ts';
export * from './merge.ts';
export * from './pillar-keys.ts';
export * from './place-at.ts';
export * from './plain.ts';
export * from './pretty-print.ts';
export * from './print.ts';
export * from './seeded-random.ts';
export * from './sorted-entries.ts';
export * from './suggest.ts';
export * from './text.ts';
export * from './value.ts';
