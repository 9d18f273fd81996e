/** The random numbers of one event, by their place. */
record Draws(long first) {
  static Draws of(long runKey, long event) {
    return new Draws(mix(mix(runKey) + event));
  }

  /** One step of SplitMix64. */
  static long mix(long z) {
    z += 0x9E3779B97F4A7C15L;
    z = (z ^ (z >>> 30)) * 0xBF58476D1CE4E5B9L;
    z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
    return z ^ (z >>> 31);
  }

  int below(int draw, int bound) {
    return (int) Long.remainderUnsigned(mix(first + draw), bound);
  }

  double uniform(int draw) {
    return (mix(first + draw) >>> 11) * 0x1p-53;
  }
}
