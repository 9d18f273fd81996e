import java.io.Serializable;

/** Divides numbers from 0 to 2^50 by multiplying, as Weir's generators do. */
public record Divisor(long value, double inverse) implements Serializable {
  static Divisor of(long value) {
    return new Divisor(value, 1.0 / value);
  }

  long into(long dividend) {
    return (long) ((dividend + 0.5) * inverse);
  }
}
