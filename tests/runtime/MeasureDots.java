import ij.ImagePlus;
import ij.gui.Line;
import ij.io.Opener;

/** For each file, ImageJ's unit and its lengths from the green dot to the blue and the cyan. */
public class MeasureDots {
    public static void main(String[] files) {
        for (String file : files) {
            ImagePlus image = new Opener().openImage(file);
            double[] x = new double[3], y = new double[3], count = new double[3];
            for (int row = 0; row < image.getHeight(); row++) {
                for (int column = 0; column < image.getWidth(); column++) {
                    int[] rgb = image.getPixel(column, row);
                    int dot = (rgb[1] > 185 ? 1 : 0) + (rgb[2] > 185 ? 2 : 0) - 1;
                    if (rgb[0] < 70 && dot >= 0) {
                        x[dot] += column;
                        y[dot] += row;
                        count[dot]++;
                    }
                }
            }
            System.out.print(image.getCalibration().getUnit());
            for (int dot = 1; dot < 3; dot++) {
                Line line = new Line(x[0] / count[0], y[0] / count[0], x[dot] / count[dot], y[dot] / count[dot]);
                line.setImage(image);
                System.out.print(" " + line.getLength());
            }
            System.out.println();
        }
    }
}
