export const extent = (values) => [
  values.reduce((a, b) => Math.min(a, b)),
  values.reduce((a, b) => Math.max(a, b)),
];

/** Maps the extent of `values` onto `from`..`to`. Equal values land in the middle. */
export function linearScale(values, from, to) {
  const [low, high] = extent(values);
  return (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
}
