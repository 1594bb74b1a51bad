#include <random>

#include <pinn/detail/tensors.hpp>
#include <pinn/io/detail/points_file.hpp>

#include "support/errors.hpp"
#include "support/folder.hpp"

namespace pinn::test {
namespace {

using Numbers = std::vector<double>;

class Csv : public InFolder {
 protected:
  [[nodiscard]] Numbers read(const std::string& text, int dim = 2,
                             const std::vector<std::string>& names = {}) const {
    overwrite(folder / "points.csv", text);
    return detail::values_of(detail::read_points(folder / "points.csv", dim, names));
  }
};

std::string utf16(const std::string& ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST_F(Csv, ReadsAsPeopleSaveIt) {
  for (const std::string& text : std::vector<std::string>{
           "x,y\n0.5,-1.25\n2,30\n",
           "0.5,-1.25\n2,30",
           "\xEF\xBB\xBFx,y\r\n0.5,-1.25\r\n2,30\r\n",
           "x,y\r0.5,-1.25\r2,30\r",
           utf16("x\ty\r\n0.5\t-1.25\r\n2\t30\r\n", false),
           utf16("x,y\n0.5,-1.25\n2,30\n", true),
           "X;Y\n0,5;-1,25\n2;30\n",
           "sep=;\nx;y\n0.5;-1.25\n2;30\n",
           "\"x\",\"y\"\n\"0,5\",\"-1,25\"\n\"2\",\"30\"\n",
           "Probes of run 7\nExported,2026\n\nx,y\n0.5,-1.25\n\n,\n2,30\n\n",
           "Probes of run 7\n0.5,-1.25\n2,30\n",
           "x,y\n[m],[m]\n0.5,-1.25\n2,30\n",
           "# y x\n-1.25e+00   5.0E-01\n  30\t2\n# the end\n",
           " x , y ,\n +0.5 , \u22121.25 ,\n 2 , 3e1 ,\n",
           ",y,x,note\n0,-1.25,0.5,\"a, \"\"b\"\"\nc\"\n1,30,2,\n",
           "name,x,y\ninlet,0.5,-1.25\noutlet,2,30\n",
           "5.0D-1 -1.25d0\n2 3D+01\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), (Numbers{0.5, -1.25, 2, 30}));
  }
}

TEST_F(Csv, ReadsWhatOtherProgramsExport) {
  for (const char* text : {
           "% Model: a.mph\n% Nodes: 2\n% y  x  u (m/s)  p (Pa) @ t=1\n-1.25 0.5 7 8\n30 2 7 8\n",
           "% Dimension,2\n% y,x\n-1.25,0.5\n30,2\n",
           "y [m] x [m] q [W m^-2]\n-1.25 0.5 7\n30 2 7\n",
           "Wall shear stress   y   x\n7 -1.25 0.5\n7 30 2\n",
           "y (m),x (m)\n-1.25,0.5\n30,2\n",
           "y [m];x [m];T [\xB0K]\n-1,25;0,5;7\n30;2;7\n",
           "\"T\",\"Points:0\",\"Points:1\",\"Points:2\"\n7,0.5,-1.25,0\n7,2,30,0\n",
           "\"y\" \"x\"\n\"1\" -1.25 0.5\n\"2\" 30 2\n",
           "TITLE = \"a\"\nVARIABLES = \"Y\", \"X (m)\"\nZONE I= 2, F=POINT\n-1.25 0.5\n30 2\n",
           "VARIABLES=\"Y\"\n\"X\"\nZONE T=\"block\"\n-1.25,0.5\nZONE\n30,2\n",
           "VARIABLES = Y X\nZONE N=2, E=1, F=FEPOINT, ET=LINESEG\n-1.25 0.5\n30 2\n1 2\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), (Numbers{0.5, -1.25, 2, 30}));
  }
  EXPECT_EQ(read("# Probe 0 (0 0 0)\n# Time\n0.1 (1 2 3)\n", 2, {"0", "3"}), (Numbers{0.1, 3}));
  EXPECT_EQ(read(",0,1\n0,0.5,2.5\n", 2, {"0", "1"}), (Numbers{0.5, 2.5}));
  EXPECT_EQ(read("0,1\n0,2.5\n"), (Numbers{0, 1, 0, 2.5}));
}

TEST_F(Csv, RefusesWhatIsAmbiguous) {
  EXPECT_REFUSED(read("wall shear y x\n1 2 3\n"), "does not fit its 3 columns");
  EXPECT_REFUSED(read("0,1\n0.5,2.5\n"), "may be a header or a point");
  EXPECT_REFUSED(read("n,x,y\n1,1,2\n2,3,4\nTotal,4,6\n"), "\"Total\" on line 4");
  EXPECT_REFUSED(read("x,p\n1,\"101,325\"\n", 1, {"p"}), "\"101,325\" on line 2");
  EXPECT_REFUSED(read("x\tp\n0.5\t101,325\n", 1, {"p"}), "\"101,325\" on line 2");
  EXPECT_REFUSED(read("x;p\n0,5;101.325\n", 1, {"p"}), "\"101.325\" on line 2");
  EXPECT_REFUSED(read("u @ t=0  u @ t=1\n1 2\n", 1, {"u"}), "more than once");
  EXPECT_REFUSED(read("VARIABLES = x y\nZONE I=2, F=BLOCK\n1 2\n3 4\n"), "BLOCK order");
  EXPECT_REFUSED(read("x,H\xF6he\n1,2\n", 1, {"Höhe"}), "a name is not UTF-8");
}

TEST_F(Csv, ReadsOneColumnAndChosenOnes) {
  EXPECT_EQ(read("t\n0.5\n2\n", 1), (Numbers{0.5, 2}));
  EXPECT_EQ(read("\"0,5\"\n\"2,5\"\n", 1), (Numbers{0.5, 2.5}));
  EXPECT_EQ(read("Time,u,Depth\n1,n/a,3\n", 2, {"depth", "time"}), (Numbers{3, 1}));
}

TEST_F(Csv, NeverDropsOrGuessesARow) {
  EXPECT_REFUSED(read("0.5,O.2\n2,30\n"), "\"O.2\" on line 1 in column 2");
  EXPECT_REFUSED(read("x,y\nO.5,0.2\n2,30\n"), "\"O.5\" on line 2 in column 1");
  EXPECT_REFUSED(read("x,y\nn/a,n/a\n2,30\n"), "\"n/a\" on line 2 in column 1");
  EXPECT_REFUSED(read("x,y\n0.5\n1,2\n2,30\n"), "1 cell on line 2");
  EXPECT_REFUSED(read("x,y\n1,2\n3,4\n0,5,2\n"), "3 cells on line 4");
  EXPECT_REFUSED(read("x,y\n0,5,1,5\n2,5,3,5\n"), "gives 4 columns");
  EXPECT_REFUSED(read("0,5\n2,5\n", 1), "gives 2 columns");
  EXPECT_REFUSED(read("x,y\n1,2\n#N/A,4\n"), "\"#N/A\" on line 3");
  EXPECT_REFUSED(read("x,y\n1,2\nx,y\n3,4\n"), "\"x\" on line 3");
  EXPECT_REFUSED(read("x,y\n1,2\n,4\n"), "\"\" on line 3 in column 1");
  EXPECT_REFUSED(read("x,y\n1,2\n3,NaN\n"), "\"NaN\" on line 3");
  EXPECT_REFUSED(read("x;y\n0.5;1,250\n"), "one decimal mark");
  EXPECT_REFUSED(read("x,y\n1,2\n\"3,4\n"), "line 3 that is never closed");
}

TEST_F(Csv, NamesWhatDoesNotFit) {
  EXPECT_REFUSED(read(""), "has no rows of numbers");
  EXPECT_REFUSED(read("1,2,3\n"), "gives 3 columns, but the model takes 2");
  EXPECT_REFUSED(read("a,b\n1,2\n", 2, {"a", "c"}), "no column \"c\"");
  EXPECT_REFUSED(read("x,x,y\n1,2,3\n"), "more than once");
  EXPECT_REFUSED(read(std::string("PK\3\4\0\0", 6)), "neither text nor HDF5");
}

TEST_F(Csv, RandomDamageGivesNumbersOrAnErrorWithTheFilesName) {
  const std::string symbols = "0123456789.,;-e\"#\n\r\t x\xFF";
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = "title\nx,y\n0.5,-1.25\n2,30\n";
    for (int i = 0; i <= trial % 9; ++i) {
      text[random() % text.size()] = symbols[random() % symbols.size()];
    }
    try {
      EXPECT_GE(read(text).size(), 2) << text;
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with(folder.string())) << error.what();
    }
  }
}

}  // namespace
}  // namespace pinn::test
