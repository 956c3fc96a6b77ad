#define BOOST_TEST_MODULE kernels
#define BOOST_TEST_DYN_LINK
#include <boost/test/unit_test.hpp>

using namespace boost::unit_test;

static boost::test_tools::assertion_result has_gpu(test_unit_id) { return false; }
static void open_device() { BOOST_TEST(0 == 1); }

BOOST_AUTO_TEST_CASE(adds) { BOOST_TEST(1 + 1 == 2); }
BOOST_AUTO_TEST_CASE(gpu, *precondition(has_gpu)) { BOOST_TEST(1 == 2); }
BOOST_AUTO_TEST_CASE(known, *expected_failures(1)) { BOOST_TEST(1 == 2); }
BOOST_AUTO_TEST_CASE(worse, *expected_failures(1)) { BOOST_TEST(1 == 2); BOOST_TEST(1 == 3); }
BOOST_AUTO_TEST_CASE(scales) { BOOST_TEST(2 * 3 == 5); }

BOOST_AUTO_TEST_SUITE(device, *fixture(open_device))
BOOST_AUTO_TEST_CASE(copies) { BOOST_TEST(true); }
BOOST_AUTO_TEST_SUITE_END()
